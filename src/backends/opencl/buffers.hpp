#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "backends/opencl/opencl.hpp"
#include "hal/command.hpp"

namespace surefoot::driver {

/// The driver's buffers by id, and the sub-buffers that launches have needed.
class Buffers {
 public:
  /// Freed buffers of up to `room_for_reuse` bytes in all are kept for later allocations.
  Buffers(cl_context context, std::uint64_t room_for_reuse)
      : context_(context), room_for_reuse_(room_for_reuse) {}

  Result<void> allocate(BufferId id, std::uint64_t size);
  /// Other queues must have done with the buffer.
  void free(BufferId id);
  /// Gives the kept buffers back to the driver, and says whether there were any.
  bool release_kept();
  [[nodiscard]] cl_mem whole(BufferId id) const { return buffers_.at(id).handle.get(); }

  /// The buffer or sub-buffer for an argument. It stays valid until its buffer is freed or `trim`
  /// returns a new number.
  Result<cl_mem> view(const BufferArgument& argument);

  /// Drops all sub-buffers if there are very many. Returns how often that has happened.
  std::uint64_t trim();

 private:
  struct Buffer {
    OwnedBuffer handle;
    std::uint64_t size = 0;
    std::map<std::pair<std::uint64_t, std::uint64_t>, OwnedBuffer> parts;  ///< By offset and size.
  };

  cl_context context_;
  std::unordered_map<BufferId, Buffer> buffers_;
  std::uint64_t room_for_reuse_;
  std::deque<Buffer> kept_;  // Oldest first.
  std::uint64_t kept_bytes_ = 0;
  std::size_t part_count_ = 0;
  std::uint64_t trims_ = 0;
};

}  // namespace surefoot::driver
