#pragma once

#include <memory>
#include <vector>

#include "icd/memory.hpp"
#include "icd/queue.hpp"

namespace surefoot::icd {

/// What every clEnqueue* call shares. A command that fails in a backend fails its whole context, so
/// a call checks everything before `submit`.
class Request {
 public:
  /// Checks the queue and the wait list. `event` may be null.
  Request(cl_command_queue queue, cl_uint waits, const cl_event* wait_list, cl_event* event);

  [[nodiscard]] Context& context() const { return *queue_->context; }
  [[nodiscard]] DeviceIndex device() const { return queue_->device; }
  void require_same_context(const Context& other, const char* noun) const;

  /// Checks a buffer, and keeps it until the command ends.
  std::shared_ptr<Memory> use(cl_mem buffer);
  /// The same for an image, for either kind, and for one that is already checked.
  std::shared_ptr<Memory> use_image(cl_mem image);
  std::shared_ptr<Memory> use_any(cl_mem handle);
  void keep(std::shared_ptr<const Memory> memory);

  /// Enqueues a step that touches nothing of the program's, and has the operation follow it.
  void precede(Operation step);

  /// Call it once. If a blocking command fails, this refuses, and the program gets no event.
  /// Returns whether it is a refusable command that has already succeeded.
  bool submit(cl_command_type type, cl_bool blocking = CL_FALSE);

  Operation operation;

 private:
  std::shared_ptr<Queue> queue_;
  cl_event* event_;
  std::vector<std::shared_ptr<Buffer>> doubtful_buffers_;
  std::vector<std::shared_ptr<InitialCopy>> initial_copies_;
};

/// The pattern for a fill of `size` bytes at `offset`.
[[nodiscard]] Bytes checked_pattern(const void* pattern, std::size_t pattern_size,
                                    std::uint64_t offset, std::uint64_t size);
void require_migration_flags(cl_mem_migration_flags flags);
void require_map_flags(cl_map_flags flags);

}  // namespace surefoot::icd
