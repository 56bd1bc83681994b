#pragma once

#include <algorithm>
#include <string>
#include <surefoot/diffraction.hpp>

namespace surefoot::testing {

/// Reads a file as a geometry, as a spline and as frames. Returns how many of those succeeded.
/// Anything but a refusal that names the file is a bug, and is thrown.
inline int read_anything(const std::string& path) {
  int successes = 0;
  const auto attempt = [&](const auto& action) {
    try {
      action();
    } catch (const Error& error) {
      if (error.fault() != Fault::caller ||
          std::string_view(error.what()).find(path) == std::string_view::npos)
        throw;
    }
  };
  attempt([&] {
    (void)diffraction::read_poni(path);
    ++successes;
  });
  attempt([&] {
    (void)diffraction::read_spline(path);
    ++successes;
  });
  attempt([&] {
    const diffraction::FrameFile file(path);
    diffraction::Frame frame;
    for (std::size_t index = file.size() - std::min<std::size_t>(file.size(), 4);
         index < file.size(); ++index) {
      attempt([&] {
        // A small compressed file may rightly hold a huge frame, which is only slow.
        if (file.shape(index).pixels() > 1'000'000) return;
        file.read(index, frame);
        if (frame.shape() != file.shape(index)) throw std::logic_error("the shapes differ");
        ++successes;
      });
    }
  });
  return successes;
}

}  // namespace surefoot::testing
