#pragma once

#include <atomic>
#include <memory>

#include "runtime/context.hpp"

namespace surefoot::icd {

/// The copy of a CL_MEM_USE_HOST_PTR buffer's host memory to a device with memory of its own. It is
/// put off until the first command, because programs fill that memory after they have made the
/// buffer.
class InitialCopy {
 public:
  InitialCopy(surefoot::Context& context, std::shared_ptr<Buffer> buffer, const void* host,
              const Layout& in_host);

  /// Puts the copy ahead of `operation`, which is about to be enqueued. The first call makes the
  /// copy, and has done with the host memory when it returns. Callable from any thread.
  void precede(Operation& operation);

 private:
  surefoot::Context& context_;
  std::shared_ptr<Buffer> buffer_;
  const void* host_;
  Layout in_host_;
  /// Ends once the copy has its place in the device's order. A lock would not do: enqueuing may run
  /// the program's destructor callbacks.
  std::shared_ptr<surefoot::Event> placed_;
  std::atomic<bool> begun_ = false;
  std::atomic<bool> is_placed_ = false;
};

}  // namespace surefoot::icd
