#pragma once

#include <map>
#include <unordered_map>

#include "backends/opencl/opencl.hpp"
#include "hal/command.hpp"

namespace surefoot::driver {

/// The driver's buffers by id, and the sub-buffers that launches have needed.
class Buffers {
 public:
  explicit Buffers(cl_context context) : context_(context) {}

  Result<void> allocate(BufferId id, std::uint64_t size);
  void free(BufferId id);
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
  std::size_t part_count_ = 0;
  std::uint64_t trims_ = 0;
};

}  // namespace surefoot::driver
