#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "hal/device_info.hpp"
#include "hal/image.hpp"
#include "hal/program.hpp"
#include "hal/region.hpp"
#include "platform/memory.hpp"

// Commands are data, and name objects by ids that the caller chooses and never reuses. So they can
// be sent to another process, kept, and run again on another device.
namespace surefoot {

enum class BufferId : std::uint64_t {};
enum class ProgramId : std::uint64_t {};

/// Zeroed bytes after each buffer in host memory, before its guard pages. GPUs forgive small
/// over-reads.
inline constexpr std::uint64_t engine_buffer_slack = 4096;

struct AnalysisRequest;

/// Makes a program. Its completion carries the report; if that is a failure, no program is made.
struct Build {
  ProgramId program{};
  std::shared_ptr<const ProgramSource> source;
  /// Null, or the launch to instrument it for. Only the engine heeds this.
  std::shared_ptr<const AnalysisRequest> instrument;
};

/// Asks for a program's facts, and makes nothing. Only the engine can: it fails on a driver.
struct Analyse {
  std::shared_ptr<const ProgramSource> source;
};

/// Releasing a program that was never made does nothing.
struct ReleaseProgram {
  ProgramId program{};
};

/// Makes a buffer. Without `storage` its contents are undefined, or zeros on a device that shares
/// host memory.
struct Allocate {
  BufferId buffer{};
  std::uint64_t size = 0;
  /// Null, or what this backend's `shareable_memory` gave: the buffer then is that memory.
  HostMemory storage;
  /// Makes it an image: a packed shape of `size` bytes. Launches must then pass it as one.
  std::optional<ImageShape> image;
  /// Unless 0, it is shared virtual memory, which kernels see at this page boundary. A device that
  /// cannot grant the `addresses_taken` from there refuses the buffer.
  std::uint64_t address = 0;
};

/// The length of the range of addresses that shared virtual memory of this size takes.
[[nodiscard]] inline std::uint64_t addresses_taken(std::uint64_t size) {
  return os::whole_pages(size + engine_buffer_slack);
}

/// Asks where the device could put shared virtual memory. An answer holds the address, which is
/// kept for the buffer's `Allocate` until its `Free`. Without one, the caller chooses.
struct Reserve {
  BufferId buffer{};
  std::uint64_t size = 0;
};

struct Free {
  BufferId buffer{};
};

/// Host memory must stay valid, and for a write unchanged, until the command completes.
struct Write {
  BufferId buffer{};
  Layout in_buffer;
  Extent extent;
  HostMemory host;
  Layout in_host;
};

struct Read {
  BufferId buffer{};
  Layout in_buffer;
  Extent extent;
  HostMemory host;
  Layout in_host;
};

/// The two boxes do not overlap.
struct Copy {
  BufferId source{};
  Layout in_source;
  BufferId target{};
  Layout in_target;
  Extent extent;
};

/// The pattern's size is a power of two up to 128, and divides `offset` and `size`.
struct Fill {
  BufferId buffer{};
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  Bytes pattern;
};

struct NullArgument {
  bool operator==(const NullArgument&) const = default;
};

struct ValueArgument {
  Bytes bytes;
  bool operator==(const ValueArgument&) const = default;
};

/// A whole buffer, a sub-buffer or an allocation of shared virtual memory.
struct BufferArgument {
  BufferId buffer{};
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::uint64_t interior = 0;  ///< How far into those bytes the kernel's pointer points.
  bool operator==(const BufferArgument&) const = default;
};

struct LocalArgument {
  std::uint64_t size = 0;
  bool operator==(const LocalArgument&) const = default;
};

/// A buffer that was allocated as an image, or an image that lies over a part of a plain one.
struct ImageArgument {
  BufferId buffer{};
  std::uint64_t offset = 0;  ///< Of the first pixel.
  ImageShape shape;
  ImageAccess access = ImageAccess::read_only;  ///< The parameter's.
  bool operator==(const ImageArgument&) const = default;
};

struct SamplerArgument {
  Sampler sampler;
  bool operator==(const SamplerArgument&) const = default;
};

using Argument = std::variant<NullArgument, ValueArgument, BufferArgument, LocalArgument,
                              ImageArgument, SamplerArgument>;

/// The bytes that a buffer or an image covers. Nothing for other arguments.
[[nodiscard]] inline std::optional<BufferArgument> memory_of(const Argument& argument) {
  if (const auto* buffer = std::get_if<BufferArgument>(&argument)) return *buffer;
  const auto* image = std::get_if<ImageArgument>(&argument);
  if (image == nullptr) return std::nullopt;
  return BufferArgument{image->buffer, image->offset, image->shape.size()};
}

/// A half-open range of a grid's groups, which are numbered along the first dimension first.
struct GroupRange {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  bool operator==(const GroupRange&) const = default;
};

/// Past `dimensions`, offsets are 0 and sizes are 1.
struct Grid {
  std::uint32_t dimensions = 1;
  std::array<std::uint64_t, 3> offset{0, 0, 0};
  std::array<std::uint64_t, 3> global{1, 1, 1};
  /// Divides `global`, unless the program allows groups that are not uniform. Without it the device
  /// chooses, or uses the size that the kernel requires.
  std::optional<std::array<std::uint64_t, 3>> local;
  /// Only these groups run. Only the engine heeds this, and it then needs `local`.
  std::optional<GroupRange> part;

  bool operator==(const Grid&) const = default;
};

/// The shared virtual memory that a kernel can reach through pointers other than its arguments.
struct Reach {
  std::vector<BufferArgument> buffers;
  /// Whether the program says that the kernel does. It may then get there by an offset from an
  /// argument, which its facts do not show.
  bool is_declared = false;
};

struct Launch {
  ProgramId program{};
  std::string kernel;  ///< By name, because devices number a program's kernels differently.
  std::vector<Argument> arguments;
  Grid grid;
  /// Null if there is none. Launches share one for as long as it stays the same.
  std::shared_ptr<const Reach> reachable;
};

/// Asks what a device would make of a launch, and changes nothing. The answer is that of the device
/// that has the context then.
struct Query {
  Launch launch;  ///< None of its arguments names memory, and all may be left out.
  /// A cl_kernel_sub_group_info, CL_KERNEL_SPILL_MEM_SIZE_INTEL or `suggested_local_size`.
  std::uint32_t question = 0;
  std::uint64_t sub_groups = 0;  ///< For CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT.

  static constexpr std::uint32_t suggested_local_size = 0;
};

using Command = std::variant<Build, ReleaseProgram, Allocate, Free, Write, Read, Copy, Fill, Launch,
                             Analyse, Query, Reserve>;

/// What a command does, for messages: "launching scale".
[[nodiscard]] std::string describe(const Command& command);

/// Whether a command moves no data and runs no code, and so is over at once.
[[nodiscard]] bool is_housekeeping(const Command& command);

}  // namespace surefoot
