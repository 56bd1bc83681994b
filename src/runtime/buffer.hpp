#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

#include "hal/command.hpp"

namespace surefoot {

class Scheduler;

/// The bytes of a context's buffers.
struct MemoryUse {
  std::atomic<std::uint64_t> live{0};
  std::atomic<std::uint64_t> granted{0};  ///< The most that the device is known to hold.
};

/// Whether a buffer's mirror is to be memory that the device reaches directly.
enum class Mirror { ordinary, pinned };

/// Memory on the context's device. A sub-buffer is just an offset into one.
class Buffer {
 public:
  Buffer(std::shared_ptr<Scheduler> scheduler, std::shared_ptr<MemoryUse> use,
         const Allocate& allocate);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  [[nodiscard]] BufferId id() const { return id_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] const std::optional<ImageShape>& image() const { return image_; }

  /// Some drivers find room for a buffer only at its first use. This is a large one that they may
  /// have no room for.
  [[nodiscard]] bool is_doubtful() const { return is_doubtful_; }
  /// Removes that doubt, or returns the driver's error.
  Result<void> make_resident();

  /// Host memory as large as the buffer, always at the same address, for mapping: to map is to Read
  /// a range into the same range of this, and to unmap is to Write it back. Where the device
  /// computes in host memory this is the buffer itself, and those commands copy nothing.
  Result<HostMemory> mirror(Mirror kind = Mirror::ordinary);

 private:
  friend class Context;

  std::shared_ptr<Scheduler> scheduler_;
  std::shared_ptr<MemoryUse> use_;
  BufferId id_;
  std::uint64_t size_;
  std::optional<ImageShape> image_;
  std::atomic<bool> is_doubtful_{false};
  std::mutex mutex_;
  HostMemory mirror_;
};

}  // namespace surefoot
