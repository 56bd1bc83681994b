#include "runtime/context.hpp"

#include <CL/cl.h>

#include <atomic>
#include <cstring>

#include "runtime/scheduler.hpp"
#include "support/copy.hpp"

namespace surefoot {
namespace {

template <typename Id>
Id fresh_id() {
  static std::atomic<std::uint64_t> last{0};
  return Id{++last};
}

Result<void> run_now(Scheduler& scheduler, Command command,
                     std::shared_ptr<const BuildReport>* report = nullptr) {
  const auto event = scheduler.enqueue(nullptr, {.command = std::move(command)}, report);
  SUREFOOT_TRY(event);
  return (*event)->wait();
}

/// Small contents are copied, so that making a buffer does not wait for running kernels.
Result<void> upload(Scheduler& scheduler, const Buffer& buffer, const void* contents) {
  constexpr std::uint64_t largest_copied = std::uint64_t{1} << 20;
  Write write{.buffer = buffer.id(), .extent = {buffer.size()}, .host = borrowed(contents)};
  if (buffer.size() > largest_copied) return run_now(scheduler, std::move(write));
  auto copy = allocate_host_memory(buffer.size());
  SUREFOOT_TRY(copy);
  std::memcpy(copy->get(), contents, buffer.size());
  write.host = *std::move(copy);
  SUREFOOT_TRY(scheduler.enqueue(nullptr, {.command = std::move(write)}));
  return {};
}

}  // namespace

Program::Program(std::shared_ptr<Scheduler> scheduler, ProgramId id,
                 std::shared_ptr<const BuildReport> report)
    : scheduler_(std::move(scheduler)), id_(id), report_(std::move(report)) {}

Program::~Program() {
  scheduler_->post(ReleaseProgram{id_});
}

Context::Context(std::unique_ptr<Backend> backend)
    : scheduler_(Scheduler::start(std::move(backend))) {}

Result<std::shared_ptr<Buffer>> Context::create_buffer(std::uint64_t size, const void* contents) {
  const auto storage = scheduler_->shareable_memory(size);
  SUREFOOT_TRY(storage);
  if (contents != nullptr && *storage) copy_bytes(storage->get(), contents, size);
  const auto id = fresh_id<BufferId>();
  SUREFOOT_TRY(scheduler_->enqueue(nullptr, {.command = Allocate{id, size, *storage}}));
  auto buffer = std::make_shared<Buffer>(scheduler_, id, size, *storage);
  if (contents != nullptr && !*storage) SUREFOOT_TRY(upload(*scheduler_, *buffer, contents));
  return buffer;
}

Result<std::shared_ptr<Program>> Context::build(std::shared_ptr<const ProgramSource> source) {
  const auto id = fresh_id<ProgramId>();
  std::shared_ptr<const BuildReport> report;
  SUREFOOT_TRY(run_now(*scheduler_, Build{id, std::move(source)}, &report));
  return std::make_shared<Program>(scheduler_, id, std::move(report));
}

Result<std::shared_ptr<Queue>> Context::create_queue(Order order, Timed timed) {
  SUREFOOT_TRY(scheduler_->check_usable());
  return std::make_shared<Queue>(scheduler_, order, timed);
}

Result<std::shared_ptr<Event>> Context::create_user_event() {
  SUREFOOT_TRY(scheduler_->check_usable());
  return std::make_shared<Event>(scheduler_, CL_SUBMITTED);
}

}  // namespace surefoot
