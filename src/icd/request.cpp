#include "icd/request.hpp"

#include <bit>
#include <span>
#include <utility>

#include "icd/event.hpp"
#include "icd/image.hpp"
#include "icd/refusal.hpp"

namespace surefoot::icd {

Request::Request(cl_command_queue queue, cl_uint waits, const cl_event* wait_list, cl_event* event)
    : queue_(checked<Queue>(queue)), event_(event) {
  require_list(wait_list, waits, "events to wait for", CL_INVALID_EVENT_WAIT_LIST);
  for (cl_event handle : std::span(wait_list, waits)) {
    const auto earlier = checked<Event>(handle, CL_INVALID_EVENT_WAIT_LIST);
    require_same_context(*earlier->context, "an event to wait for");
    operation.after.push_back(earlier->core);
  }
}

void Request::require_same_context(const Context& other, const char* noun) const {
  require(&other == &context(), CL_INVALID_CONTEXT, "{} is not of the queue's context", noun);
}

std::shared_ptr<Memory> Request::use(cl_mem buffer) {
  auto memory = use_any(buffer);
  require(!memory->image, CL_INVALID_MEM_OBJECT, "it is an image, not a buffer");
  return memory;
}

std::shared_ptr<Memory> Request::use_image(cl_mem image) {
  require_images(context());
  auto memory = use_any(image);
  require(memory->image.has_value(), CL_INVALID_MEM_OBJECT, "it is a buffer, not an image");
  return memory;
}

std::shared_ptr<Memory> Request::use_any(cl_mem handle) {
  auto memory = checked<Memory>(handle);
  require_same_context(*memory->context, memory->image ? "the image" : "the buffer");
  keep(memory);
  return memory;
}

void Request::keep(std::shared_ptr<const Memory> memory) {
  if (memory->core->is_doubtful()) doubtful_buffers_.push_back(memory->core);
  if (memory->initial_copy) initial_copies_.push_back(memory->initial_copy);
  operation.uses.push_back(std::move(memory));
}

void Request::precede(Operation step) {
  operation.after.push_back(unwrap(queue_->core->enqueue(std::move(step))));
}

bool Request::submit(cl_command_type type, cl_bool blocking) {
  for (const auto& buffer : doubtful_buffers_) unwrap(buffer->make_resident());
  for (const auto& copy : std::exchange(initial_copies_, {})) copy->precede(operation);
  const bool is_refusable = operation.refusable;
  auto core = unwrap(queue_->core->enqueue(std::move(operation)));
  if (blocking != CL_FALSE) unwrap(core->wait());
  const bool is_accepted = is_refusable && core->status() == CL_COMPLETE;
  if (event_ != nullptr)
    *event_ = create<Event>(queue_->context, queue_, type, std::move(core))->handle();
  return is_accepted;
}

Bytes checked_pattern(const void* pattern, std::size_t pattern_size, std::uint64_t offset,
                      std::uint64_t size) {
  require(pattern != nullptr, CL_INVALID_VALUE, "the pattern is null");
  require(std::has_single_bit(pattern_size) && pattern_size <= sizeof(cl_long16), CL_INVALID_VALUE,
          "no type has a pattern's size of {}", pattern_size);
  require(offset % pattern_size == 0 && size % pattern_size == 0, CL_INVALID_VALUE,
          "{} bytes at {} are not whole patterns of {}", size, offset, pattern_size);
  const auto* bytes = static_cast<const std::byte*>(pattern);
  return {bytes, bytes + pattern_size};
}

void require_migration_flags(cl_mem_migration_flags flags) {
  constexpr cl_mem_migration_flags known =
      CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
  require((flags & ~known) == 0, CL_INVALID_VALUE, "{:#x} holds unknown flags", flags);
}

void require_map_flags(cl_map_flags flags) {
  require((flags & ~(CL_MAP_READ | CL_MAP_WRITE)) == 0 || flags == CL_MAP_WRITE_INVALIDATE_REGION,
          CL_INVALID_VALUE, "{:#x} are no valid flags for a mapping", flags);
}

}  // namespace surefoot::icd
