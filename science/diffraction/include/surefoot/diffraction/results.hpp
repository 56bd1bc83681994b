#pragma once

#include <memory>
#include <string>

#include "surefoot/diffraction/integrator.hpp"
#include "surefoot/diffraction/series.hpp"

namespace surefoot::diffraction {

/// The version of both formats, which docs/diffraction.md describes.
inline constexpr int result_format_version = 1;

/// Comments that start with '#', then a row for each bin.
[[nodiscard]] std::string to_text(const Axes& axes, const Pattern& pattern,
                                  const Notes& notes = {});

/// Writes a series' patterns to one NeXus file, in constant memory. The file appears at `commit`.
class NexusWriter {
 public:
  /// An existing file is an error unless `overwrite` is set.
  NexusWriter(const std::string& path, const Axes& axes, const Notes& notes,
              bool overwrite = false);
  NexusWriter(const NexusWriter&) = delete;
  NexusWriter& operator=(const NexusWriter&) = delete;
  ~NexusWriter();

  /// If it throws because the disk is full, `commit` still keeps the frames before.
  void add(const Origin& origin, const Pattern& pattern);
  /// Keeps a frame's place, with NaN for its values.
  void add_failure(const Origin& origin, const std::string& error);
  void commit();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace surefoot::diffraction
