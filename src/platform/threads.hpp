#pragma once

#include <functional>
#include <thread>

namespace surefoot::os {

/// Starts a thread that takes none of the program's signals. `name` has 15 characters at most.
[[nodiscard]] std::thread start_thread(const char* name, std::function<void()> body);

/// Remembers the process that made it. A forked child must not touch what its parent made: the
/// threads are gone, the locks may be held, and the workers are still the parent's.
class ProcessMark {
 public:
  ProcessMark();
  [[nodiscard]] bool inherited() const;

 private:
  unsigned generation_;
};

}  // namespace surefoot::os
