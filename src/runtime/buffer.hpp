#pragma once

#include <cstdint>
#include <memory>
#include <mutex>

#include "hal/command.hpp"

namespace surefoot {

class Scheduler;

/// Memory on the context's device. A sub-buffer is just an offset into one.
class Buffer {
 public:
  Buffer(std::shared_ptr<Scheduler> scheduler, BufferId id, std::uint64_t size, HostMemory storage);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  [[nodiscard]] BufferId id() const { return id_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }

  /// Host memory as large as the buffer, always at the same address, for mapping: to map is to Read
  /// a range into the same range of this, and to unmap is to Write it back. Where the device
  /// computes in host memory this is the buffer itself, and those commands copy nothing.
  Result<HostMemory> mirror();

 private:
  std::shared_ptr<Scheduler> scheduler_;
  BufferId id_;
  std::uint64_t size_;
  std::mutex mutex_;
  HostMemory mirror_;
};

}  // namespace surefoot
