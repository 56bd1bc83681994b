#pragma once

#include <array>
#include <functional>

#include "backends/opencl/buffers.hpp"
#include "backends/opencl/opencl.hpp"
#include "backends/opencl/patches.hpp"
#include "hal/command.hpp"

namespace surefoot::driver {

/// Buffers that one in-order queue uses again and again, to pass data through.
struct Scratch {
  OwnedBuffer buffer;
  std::uint64_t size = 0;
};
using Scratches = std::array<Scratch, 2>;

/// Enqueues transfers without blocking, on buffers and on the bytes of images. What OpenCL has no
/// call for, such as a part of a pixel or rows with gaps on a buffer's side, passes through scratch
/// memory on the device.
class Transfers {
 public:
  /// `event` becomes that of the last call, and is left as it was if there is nothing to do.
  Transfers(cl_context context, cl_command_queue queue, Scratches& scratches, OwnedEvent& event)
      : context_(context), queue_(queue), scratches_(scratches), event_(event) {}

  // These ignore the ids in their commands.
  Result<void> enqueue(Storage target, const Write& write);
  Result<void> enqueue(Storage source, const Read& read);
  Result<void> enqueue(Storage target, const Fill& fill);
  Result<void> enqueue(Storage source, Storage target, const Copy& copy);

 private:
  enum class Direction { from_image, to_image };
  /// Moves a piece of a box to or from its packed copy, which lies at `place` in `scratch`.
  using PieceMover = std::function<Result<void>(const Piece&, cl_mem scratch, const Layout& place)>;

  template <auto slot, typename... Arguments>
  Result<void> send(std::string_view function, Arguments... arguments);
  template <auto slot, typename Transfer>
  Result<void> with_host(std::string_view function, Direction direction, Storage image,
                         const Transfer& transfer);
  Result<void> with_buffer(Direction direction, Storage image, const Layout& in_image,
                           const Extent& extent, cl_mem buffer, const Layout& in_buffer);
  /// It blocks.
  Result<void> through_host(Direction direction, Storage image, const Patch& patch, cl_mem buffer,
                            std::size_t offset);
  Result<void> between_images(Storage source, Storage target, const Copy& copy);
  Result<void> through_scratch(Direction direction, Storage image, const Layout& in_image,
                               const Extent& extent, const PieceMover& move);
  Result<cl_mem> reserve(Scratch& scratch, std::uint64_t size);

  cl_context context_;
  cl_command_queue queue_;
  Scratches& scratches_;
  OwnedEvent& event_;
  std::size_t scratches_in_use_ = 0;
};

}  // namespace surefoot::driver
