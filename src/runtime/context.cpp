#include "runtime/context.hpp"

#include <CL/cl.h>

#include <atomic>

#include "hal/accesses.hpp"
#include "platform/fixed_address.hpp"
#include "runtime/scheduler.hpp"

namespace surefoot {
namespace {

template <typename Id>
Id fresh_id() {
  static std::atomic<std::uint64_t> last{0};
  return Id{++last};
}

/// The device is asked for its answer only when the buffers grow past the most that they have been.
constexpr std::uint64_t growth_between_answers = std::uint64_t{1} << 20;
constexpr std::uint64_t smallest_probed_buffer = std::uint64_t{1} << 20;

Result<void> run_now(Scheduler& scheduler, QueueId queue, Operation operation,
                     Completion* outcome = nullptr) {
  const auto event = scheduler.enqueue(queue, std::move(operation), outcome);
  SUREFOOT_TRY(event);
  return (*event)->wait();
}

Write whole_write(const Buffer& buffer, const void* contents, const Layout& in_host) {
  const Extent pixels = buffer.image() ? buffer.image()->extent() : Extent{buffer.size()};
  const bool has_gaps = range_of(in_host, pixels).size() != buffer.size();
  const Extent extent = has_gaps ? pixels : Extent{buffer.size()};
  return {buffer.id(), packed(extent), extent, borrowed(contents), in_host};
}

void pack(std::byte* target, const Write& write) {
  copy_box(target, write.in_buffer, write.host.get(), write.in_host, write.extent);
}

}  // namespace

Executable::Executable(std::shared_ptr<Scheduler> scheduler, ProgramId id,
                       std::shared_ptr<const BuildReport> report)
    : scheduler_(std::move(scheduler)),
      id_(id),
      report_(std::move(report)),
      accepted_groups_(report_->kernels.size()) {}

Executable::~Executable() {
  scheduler_->post(ReleaseProgram{id_});
}

Context::Context(std::unique_ptr<Backend> backend, Refusals refusals)
    : scheduler_(Scheduler::start(std::move(backend), refusals)) {}

void Context::when_lost(std::function<void(const std::string& message)> callback) {
  scheduler_->when_lost(std::move(callback));
}

const DeviceInfo& Context::device() const {
  return scheduler_->device();
}

Result<std::shared_ptr<Buffer>> Context::create_buffer(std::uint64_t size, const void* contents) {
  return allocate({.size = size}, contents, {});
}

Result<std::shared_ptr<Buffer>> Context::create_image(const ImageShape& shape, const void* contents,
                                                      const Layout& in_host) {
  return allocate({.size = shape.size(), .image = shape}, contents, in_host);
}

Result<std::shared_ptr<Buffer>> Context::allocate(Allocate command, const void* contents,
                                                  const Layout& in_host) {
  const std::uint64_t size = command.size;
  const auto storage = scheduler_->shareable_memory(command);
  SUREFOOT_TRY(storage);
  command.buffer = fresh_id<BufferId>();
  command.storage = *storage;
  auto buffer = std::make_shared<Buffer>(scheduler_, memory_use_, command);
  if (contents != nullptr && *storage)
    pack(storage->get(), whole_write(*buffer, contents, in_host));
  const std::uint64_t wanted = memory_use_->live;
  const bool is_doubtful = !*storage && wanted > memory_use_->granted + growth_between_answers;
  SUREFOOT_TRY(scheduler_->enqueue(QueueId::context,
                                   {.command = std::move(command), .refusable = is_doubtful}));
  if (is_doubtful) memory_use_->granted = wanted;
  buffer->is_doubtful_ = is_doubtful && size >= smallest_probed_buffer;
  if (contents != nullptr && !*storage) SUREFOOT_TRY(upload(*buffer, contents, in_host));
  return buffer;
}

Result<AddressedBuffer> Context::create_addressed_buffer(std::uint64_t size) {
  constexpr int most_tries = 8;
  // A driver would offer the same addresses again, if it had them back.
  std::vector<std::shared_ptr<Buffer>> declined;
  for (int tries = 1;; ++tries) {
    Allocate command{.buffer = fresh_id<BufferId>(), .size = size};
    Completion offer;
    SUREFOOT_TRY(run_now(*scheduler_, QueueId::context,
                         {.command = Reserve{command.buffer, size}, .refusable = true}, &offer));
    const std::uint64_t length = addresses_taken(size);
    command.address = offer.answer.empty() ? os::likely_free_address(length) : offer.answer[0];
    auto pages = scheduler_->shareable_memory(command);
    if (pages) command.storage = *pages;
    if (pages && !command.storage) pages = os::map_private_at(command.address, length);
    auto buffer = std::make_shared<Buffer>(scheduler_, memory_use_, command);
    // After a recovery, the device may no longer be the one that made the offer.
    const Result<void> made =
        pages ? run_now(*scheduler_, QueueId::context, {.command = command, .refusable = true})
              : pages.error();
    if (made)
      return AddressedBuffer{*std::move(pages), std::move(buffer), !command.storage,
                             !offer.answer.empty()};
    if (tries == most_tries) return made.error();
    declined.push_back(std::move(buffer));
  }
}

void Context::await_users(const void* object) {
  scheduler_->await_users(object);
}

std::uint64_t Context::losses() const {
  return scheduler_->losses();
}

/// Small contents are copied, so that the program does not wait for the device.
Result<void> Context::upload(Buffer& buffer, const void* contents, const Layout& in_host) {
  constexpr std::uint64_t largest_copied = std::uint64_t{1} << 20;
  SUREFOOT_TRY(buffer.make_resident());
  Write write = whole_write(buffer, contents, in_host);
  if (buffer.size() > largest_copied) {
    return run_now(*scheduler_, QueueId::context, {.command = std::move(write)});
  }
  auto copy = allocate_host_memory(buffer.size());
  SUREFOOT_TRY(copy);
  pack(copy->get(), write);
  write = {.buffer = buffer.id(), .extent = {buffer.size()}, .host = *std::move(copy)};
  SUREFOOT_TRY(scheduler_->enqueue(scheduler_->nearest_queue(), {.command = std::move(write)}));
  return {};
}

Result<std::shared_ptr<Executable>> Context::build(std::shared_ptr<const ProgramSource> source,
                                                   std::uint8_t device) {
  const auto id = fresh_id<ProgramId>();
  Completion outcome;
  SUREFOOT_TRY(run_now(*scheduler_, QueueId::build,
                       {.command = Build{id, std::move(source)}, .device = device}, &outcome));
  return std::make_shared<Executable>(scheduler_, id, std::move(outcome.build));
}

Result<std::vector<std::uint64_t>> Context::ask(Query query) {
  Completion outcome;
  SUREFOOT_TRY(run_now(*scheduler_, QueueId::context, {.command = std::move(query)}, &outcome));
  return std::move(outcome.answer);
}

Result<std::shared_ptr<Queue>> Context::create_queue(Order order, Timed timed,
                                                     std::uint8_t device) {
  SUREFOOT_TRY(scheduler_->check_usable());
  return std::make_shared<Queue>(scheduler_, order, timed, device);
}

Result<std::shared_ptr<Event>> Context::create_user_event() {
  SUREFOOT_TRY(scheduler_->check_usable());
  return std::make_shared<Event>(scheduler_, CL_SUBMITTED);
}

}  // namespace surefoot
