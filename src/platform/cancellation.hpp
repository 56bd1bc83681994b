#pragma once

namespace surefoot::os {

/// While it lives, pthread_cancel does not unwind this thread. The thread is cancelled at its next
/// cancellation point afterwards. Unwinding would abort at a `noexcept` function, or leave a
/// context half changed.
class DeferCancellation {
 public:
  DeferCancellation();
  DeferCancellation(const DeferCancellation&) = delete;
  DeferCancellation& operator=(const DeferCancellation&) = delete;
  ~DeferCancellation();

 private:
  int previous_ = 0;
};

}  // namespace surefoot::os
