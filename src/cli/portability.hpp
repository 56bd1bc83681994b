#pragma once

#include <string>
#include <vector>

#include "cli/arguments.hpp"
#include "devices/inventory.hpp"
#include "hal/program.hpp"

// Whether a file of OpenCL C builds, and fits, everywhere. No kernel is run.
namespace surefoot::cli {

/// A file, ready for any device's compiler, whose messages will name the file and its lines.
struct SourceFile {
  std::string path;
  SourceUnit unit;
};

/// An error names the file and the cause.
Result<SourceFile> read_source_file(const CheckRequest& request);

struct BuildCheck {
  std::string title;
  bool passed = false;
  std::string log;  ///< Raw text.
};

/// Builds as strict OpenCL C 1.2, then without optional features, then on each of `devices`.
[[nodiscard]] std::vector<BuildCheck> check_everywhere(const SourceFile& input,
                                                       const std::vector<registry::Device>& devices,
                                                       const Settings& settings);

}  // namespace surefoot::cli
