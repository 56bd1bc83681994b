#pragma once

#include <filesystem>
#include <optional>

#include "common/files.hpp"
#include "photon/cli/report.hpp"
#include "photon/cli/slice.hpp"

namespace surefoot::photon {

/// What the command line asks to be written.
struct OutputRequest {
  std::optional<std::filesystem::path> folder;
  std::optional<std::filesystem::path> plot;
  std::string slice;
  bool force = false;
};

/// One run's files. Making this checks that they can be written, before the long work.
class Outputs {
 public:
  /// One run of several gets a folder and a picture that are named after it.
  Outputs(const OutputRequest& request, const Run& run, bool is_one_of_several);

  void write(const Report& report) const;

 private:
  std::optional<std::filesystem::path> folder_;
  std::optional<std::filesystem::path> mco_;
  std::optional<std::filesystem::path> plot_;
  std::optional<Slice> slice_;
  science::Overwrite overwrite_;
};

}  // namespace surefoot::photon
