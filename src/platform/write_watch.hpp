#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "platform/descriptor.hpp"

namespace surefoot::os {

/// Has the system note which pages of the program's memory are written, with no signal handler and
/// no thread. Every span is of whole pages. For one thread at a time.
class WriteWatch {
 public:
  using Pages = std::span<const std::byte>;

  /// False if the system cannot, if the pages are watched already, or if they could change through
  /// another mapping. All count as written at first.
  [[nodiscard]] bool add(Pages pages);
  /// Takes what `add` accepted. The memory may be gone.
  void remove(Pages pages);

  /// Those that may have changed since they were last reset, or nothing if that is unknown. A reset
  /// page costs the program a fault when it is next written.
  [[nodiscard]] std::optional<std::vector<Pages>> written(Pages pages, bool reset) const;

 private:
  bool open();

  bool has_tried_ = false;
  Descriptor faults_;
  Descriptor page_map_;
  std::map<const std::byte*, const std::byte*> begins_;  // By end.
};

}  // namespace surefoot::os
