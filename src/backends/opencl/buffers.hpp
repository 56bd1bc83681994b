#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "backends/opencl/images.hpp"
#include "backends/opencl/opencl.hpp"
#include "backends/opencl/svm_blocks.hpp"
#include "hal/command.hpp"

namespace surefoot::driver {

/// What holds a buffer's bytes.
struct Storage {
  cl_mem handle = nullptr;
  const ImageShape* shape = nullptr;  ///< Packed. Null unless `handle` is an image.
};

/// The driver's buffers and images by id, and the views of them that launches have needed.
class Buffers {
 public:
  /// Freed buffers of up to `room_for_reuse` bytes in all are kept for later allocations.
  Buffers(cl_context context, const DeviceInfo& device, const Images& images,
          std::uint64_t room_for_reuse)
      : context_(context),
        images_(images),
        svm_(context, device),
        room_for_reuse_(room_for_reuse) {}

  Result<void> allocate(const Allocate& allocate);
  /// Other queues must have done with the buffer, and all queues if it is one of `svm`'s.
  void free(BufferId id);
  /// Gives the kept buffers back to the driver, and says whether there were any.
  bool release_kept();
  [[nodiscard]] Storage whole(BufferId id) const;

  [[nodiscard]] SvmBlocks& svm() { return svm_; }
  /// Null unless the argument is in shared virtual memory.
  [[nodiscard]] const void* pointer_for(const BufferArgument& argument) const;

  /// The buffer or sub-buffer for an argument. It stays valid until its buffer is freed or `trim`
  /// returns a new number.
  Result<cl_mem> view(const BufferArgument& argument);
  Result<cl_mem> view(const ImageArgument& argument);
  /// After `view`. Where the driver cannot lay the image over its buffer, the view is this copy,
  /// which each launch must bring up to date and, if it writes, take back.
  [[nodiscard]] std::optional<Storage> copy_for(const ImageArgument& argument) const;

  /// Drops all views if there are very many. Returns how often that has happened.
  std::uint64_t trim();

 private:
  struct ImageView {
    OwnedBuffer handle;
    std::optional<ImageShape> copy;  ///< Its packed shape, if it is one.
  };

  struct Buffer {
    OwnedBuffer handle;
    std::uint64_t size = 0;
    std::optional<ImageShape> shape;
    std::uint64_t address = 0;
    std::map<std::pair<std::uint64_t, std::uint64_t>, OwnedBuffer> parts;  ///< By offset and size.
    std::map<std::pair<std::uint64_t, ImageShape>, ImageView> images;      ///< By offset and shape.
    std::size_t view_weight = 0;
  };

  void count_view(Buffer& buffer, std::size_t weight);
  void drop_views(Buffer& buffer);

  cl_context context_;
  const Images& images_;
  SvmBlocks svm_;
  std::unordered_map<BufferId, Buffer> buffers_;
  std::uint64_t room_for_reuse_;
  std::deque<Buffer> kept_;  // Oldest first.
  std::uint64_t kept_bytes_ = 0;
  std::size_t view_weight_ = 0;
  std::uint64_t trims_ = 0;
};

}  // namespace surefoot::driver
