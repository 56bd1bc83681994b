#pragma once

#include <optional>
#include <span>
#include <variant>

#include "hal/backend.hpp"
#include "support/settings.hpp"

// What a host and its worker say to each other. The worker starts with Loaded and Devices. After
// Open it says Opened, and answers each Submit and Relaunch with a Completion, in each queue's
// order. An Error is its last word.
namespace surefoot::protocol {

/// Both ends come from one install, but a package may be upgraded under a running program.
inline constexpr std::string_view version = SUREFOOT_VERSION "/4";

/// The descriptors that a worker inherits.
enum Inherited { channel_file, heap_file };

struct Open {
  std::uint64_t index = 0;
  std::string name;  ///< Of the device expected at `index`, or empty for any.
  Settings settings;
};

/// Where a buffer lies in the shared heap.
struct HeapPlace {
  std::uint64_t block = 0;        ///< The block's number, which is never reused.
  std::uint64_t block_start = 0;  ///< In the heap's file.
  std::uint64_t block_size = 0;
  std::uint64_t offset = 0;  ///< Of the buffer in the block.
};

/// Host memory is not sent. An Allocate's storage is at `place`. So is the start of a transfer's
/// host memory, if that is pinned; otherwise its `in_host` refers to the staging area.
/// Timepoints count a queue's Submits and Relaunches.
struct Submit {
  Command command;
  Submission how;
  std::optional<HeapPlace> place;
  /// The worker keeps a Launch under this number, until its program is released.
  std::uint32_t slot = 0;
};

struct ChangedArgument {
  std::uint32_t index = 0;
  Argument argument;
};

/// Submits the Launch that is kept in a slot, after these changes to it.
struct Relaunch {
  std::uint32_t slot = 0;
  Submission how;
  std::optional<Grid> grid;
  std::vector<ChangedArgument> changes;
};

/// The worker may unmap this block of the heap.
struct ForgetBlock {
  std::uint64_t block = 0;
};

using Request = std::variant<Open, Submit, Relaunch, ForgetBlock>;

struct Loaded {
  std::string version;
};

struct Devices {
  std::vector<DeviceInfo> list;
};

/// What a driver tells of a device only once it has a context, as in `DeviceInfo::answers`.
struct Opened {
  std::map<std::uint32_t, Bytes> answers;
};

struct LogLine {
  LogLevel level = LogLevel::off;
  std::string text;
};

using Reply = std::variant<Loaded, Devices, Completion, LogLine, Error, Opened>;

/// Replace the contents of `bytes`.
void encode(const Request& request, Bytes& bytes);
void encode(const Reply& reply, Bytes& bytes);
/// A Submit of these, without copying them.
void encode_submit(const Command& command, const Submission& how,
                   const std::optional<HeapPlace>& place, std::uint32_t slot, Bytes& bytes);
/// A Relaunch that turns `held`, the launch in the slot, into `launch`. So does this.
void encode_relaunch(const Launch& launch, const Submission& how, std::uint32_t slot, Launch& held,
                     Bytes& bytes);

/// Nothing unless the bytes are exactly one well-formed message. Safe on any input, and the memory
/// that it takes is proportional to the input's size.
[[nodiscard]] std::optional<Request> decode_request(std::span<const std::byte> bytes);
[[nodiscard]] std::optional<Reply> decode_reply(std::span<const std::byte> bytes);

}  // namespace surefoot::protocol
