#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "icd/context.hpp"
#include "icd/initial_copy.hpp"

namespace surefoot::icd {

/// A part of a buffer or image that the program has mapped.
struct Mapping {
  void* address = nullptr;
  std::uint64_t size = 0;
  bool writes = false;
  Write write_back;
  std::shared_ptr<void> fork_snapshot;  ///< Set by `Memory::add_mapping`.
};

/// What makes a memory object an image.
struct Image {
  ImageShape shape;    ///< As its pixels lie in the `core`.
  ImageShape in_host;  ///< The same, with the pitches that the program sees.
};

/// A buffer, a sub-buffer or an image. Pending commands keep it, so its destructor callbacks follow
/// them.
class Memory : public Handled<cl_mem> {
 public:
  Memory(std::shared_ptr<Context> context, std::shared_ptr<Buffer> core, cl_mem_flags flags,
         void* host_pointer, const std::optional<Image>& image = {});
  /// A buffer over shared virtual memory.
  Memory(std::shared_ptr<Context> context, const SvmPointer& start, cl_mem_flags flags,
         std::uint64_t size);
  Memory(const std::shared_ptr<Memory>& parent, cl_mem_flags flags, const cl_buffer_region& region);
  Memory(const std::shared_ptr<Memory>& parent, cl_mem_flags flags, const Image& image);
  ~Memory() { destructor_callbacks.call(handle()); }

  /// Refuses a range that is empty or not inside. Returns where it starts in `core`.
  [[nodiscard]] std::uint64_t locate(std::uint64_t offset, std::uint64_t length) const;

  /// Refuse with CL_INVALID_OPERATION what the host-access flags forbid.
  void require_host_reads() const;
  void require_host_writes() const;

  void add_mapping(const Mapping& mapping);
  /// Removes the latest mapping at `address`.
  std::optional<Mapping> take_mapping(const void* address);
  [[nodiscard]] std::size_t mapping_count() const;

  const std::shared_ptr<Context> context;
  const std::shared_ptr<Memory> parent;  ///< Null unless this lies over another object.
  const std::shared_ptr<Buffer> core;    ///< Shared with the parent.
  const cl_mem_flags flags;
  const std::uint64_t origin;  ///< In `core`.
  const std::uint64_t size;
  const std::optional<Image> image;
  std::byte* const host_pointer;  ///< Of this buffer's first byte, with CL_MEM_USE_HOST_PTR.
  /// Shared with the parent. Null without CL_MEM_USE_HOST_PTR, or if the context keeps it coherent.
  const std::shared_ptr<InitialCopy> initial_copy;
  const std::shared_ptr<const SvmAllocation> svm;  ///< Shared with the parent. As a rule null.
  /// Whether it was made with a list of properties, which can only be empty. Set before the program
  /// has its handle.
  bool has_property_list = false;
  DestructorCallbacks<cl_mem> destructor_callbacks;

 private:
  mutable std::mutex mutex_;
  std::vector<Mapping> mappings_;
};

void require_buffer_size(std::uint64_t size, std::uint64_t largest);

}  // namespace surefoot::icd
