#pragma once

#include <functional>
#include <string>

#include "platform/descriptor.hpp"
#include "support/error.hpp"

namespace surefoot::os {

/// Collects what any thread of this process writes to stdout.
class StdoutCapture {
 public:
  static Result<StdoutCapture> create();

  /// The first `limit` bytes that are written while `action` runs. They go nowhere else. If
  /// more are written, it warns.
  [[nodiscard]] std::string during(const std::function<void()>& action, std::size_t limit) const;

 private:
  StdoutCapture(Descriptor file, Descriptor original)
      : file_(std::move(file)), original_(std::move(original)) {}

  Descriptor file_;
  Descriptor original_;
};

}  // namespace surefoot::os
