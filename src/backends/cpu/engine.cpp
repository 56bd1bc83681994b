#include "backends/cpu/engine.hpp"

#include <CL/cl.h>

#include <mutex>
#include <unordered_map>

#include "backends/cpu/command_queues.hpp"
#include "backends/cpu/facts_cache.hpp"
#include "backends/cpu/foresight.hpp"
#include "backends/cpu/info/engine_device.hpp"
#include "backends/cpu/launcher.hpp"
#include "backends/cpu/page_promoter.hpp"
#include "backends/cpu/queries.hpp"
#include "backends/cpu/transfers.hpp"
#include "compiler/compiler.hpp"
#include "platform/fixed_address.hpp"

namespace surefoot::engine {
namespace {

class Engine final : public Backend {
 public:
  Engine(const Settings& settings, const os::Target& target, Executor* executor)
      : device_(engine_device(settings)),
        compiler_({target, settings.lanes, settings.cache_dir, {}}),
        facts_({target, settings.lanes, settings.cache_dir, {}}),
        pool_(device_.get<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS)),
        compiling_(pool_.size() - 1),
        queues_(std::bind_front(&Engine::execute_any, this),
                std::bind_front(&Engine::compile_ahead, this), executor) {}

  [[nodiscard]] const DeviceInfo& device() const override { return device_; }

  Result<HostMemory> shareable_memory(const Allocate& allocate) override {
    const std::uint64_t size = allocate.size;
    if (size > device_.get<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE)) {
      return make_error(Fault::caller, CL_MEM_OBJECT_ALLOCATION_FAILURE,
                        "a buffer of {} bytes is larger than the machine's memory", size);
    }
    if (allocate.address != 0) return os::map_private_at(allocate.address, addresses_taken(size));
    const auto pages = os::map_private(size + 2 * engine_buffer_slack, os::Guard::after);
    SUREFOOT_TRY(pages);
    return HostMemory(*pages, pages->get() + engine_buffer_slack);
  }

  void submit(const Command& command, const Submission& how) override {
    queues_.submit(command, how);
  }

  Result<std::optional<Completion>> wait(Deadline /*deadline*/) override {
    return queues_.take_completion();
  }

 private:
  struct ProgramState {
    std::shared_ptr<compiler::CompiledProgram> compiled;
    PerQueue<std::unordered_map<std::string, KernelState>> kernels;
    Foresight foresight;
  };

  /// What one queue's launches use.
  struct Launching {
    Launching(ThreadPool& pool, TuningBudget& tuning) : launcher(pool, tuning) {}
    Launcher launcher;
    std::vector<std::span<std::byte>> memory;  ///< Kept between launches to spare an allocation.
  };

  Result<void> execute_any(const Command& command, Completion& completion) {
    return std::visit([&](const auto& kind) { return execute(kind, completion); }, command);
  }

  std::byte* address(BufferId buffer) {
    const std::scoped_lock lock(mutex_);
    return buffers_.at(buffer).get();
  }

  Result<void> execute(const Build& build, Completion& completion) {
    compiler::BuildResult built = compiler_.build(build.source, build.instrument.get());
    completion.build = std::move(built.report);
    if (!built.program) return {};
    const std::scoped_lock lock(mutex_);
    programs_[build.program] = std::make_shared<ProgramState>();
    programs_[build.program]->compiled = std::move(built.program);
    return {};
  }

  Result<void> execute(const Analyse& analyse, Completion& completion) {
    completion.facts = facts_.get(*analyse.source);
    return {};
  }

  Result<void> execute(const Query& query, Completion& completion) {
    const std::scoped_lock lock(mutex_);
    const auto program = programs_.find(query.launch.program);
    if (program == programs_.end()) return {};
    if (const auto* kernel = program->second->compiled->find(query.launch.kernel)) {
      completion.answer = answer_to(query, *kernel, pool_.size());
    }
    return {};
  }

  Result<void> execute(const ReleaseProgram& release, Completion& /*completion*/) {
    const std::scoped_lock lock(mutex_);
    programs_.erase(release.program);
    return {};
  }

  Result<void> execute(const Allocate& allocate, Completion& /*completion*/) {
    auto memory = allocate.storage ? allocate.storage : shareable_memory(allocate);
    SUREFOOT_TRY(memory);
    promoter_.note_allocation(memory->get());
    const std::scoped_lock lock(mutex_);
    buffers_[allocate.buffer] = *std::move(memory);
    return {};
  }

  /// It can put a buffer wherever the host chooses.
  static Result<void> execute(const Reserve& /*reserve*/, Completion& /*completion*/) { return {}; }

  Result<void> execute(const Free& free, Completion& /*completion*/) {
    const std::scoped_lock lock(mutex_);
    buffers_.erase(free.buffer);
    return {};
  }

  Result<void> execute(const Write& write, Completion& /*completion*/) {
    copy_in_parallel(pool_, address(write.buffer), write.in_buffer, write.host.get(), write.in_host,
                     write.extent);
    return {};
  }

  Result<void> execute(const Read& read, Completion& /*completion*/) {
    copy_in_parallel(pool_, read.host.get(), read.in_host, address(read.buffer), read.in_buffer,
                     read.extent);
    return {};
  }

  Result<void> execute(const Copy& copy, Completion& /*completion*/) {
    copy_in_parallel(pool_, address(copy.target), copy.in_target, address(copy.source),
                     copy.in_source, copy.extent);
    return {};
  }

  Result<void> execute(const Fill& fill, Completion& /*completion*/) {
    fill_in_parallel(pool_, {address(fill.buffer) + fill.offset, fill.size}, fill.pattern);
    return {};
  }

  Result<void> execute(const Launch& launch, Completion& completion) {
    auto& launching = launching_[completion.queue];
    auto& [launcher, memory] = launching ? *launching : launching.emplace(pool_, tuning_);
    const auto program = look_up(launch, memory);
    if (!program) {
      return Error{Fault::caller, CL_INVALID_PROGRAM_EXECUTABLE, "its program is not built"};
    }
    KernelState& state = program->kernels[completion.queue][launch.kernel];
    if (state.kernel == nullptr) {
      state.program = program->compiled;
      state.kernel = state.program->find(launch.kernel);
    }
    if (state.kernel == nullptr) {
      return Error{Fault::caller, CL_INVALID_KERNEL_NAME, "its program has no such kernel"};
    }
    SUREFOOT_TRY(launcher.prepare(state, launch, memory));
    if (completion.start_ns != 0) completion.start_ns = now_ns();  // Compiling is not running.
    const std::uint64_t start = PagePromoter::could_gain(memory) ? now_ns() : 0;
    completion.printed = launcher.run();
    if (start != 0) promoter_.note_launch(memory, now_ns() - start);
    return {};
  }

  void compile_ahead(const Launch& launch) {
    std::unique_lock lock(mutex_);
    const auto found = programs_.find(launch.program);
    if (found == programs_.end()) return;
    const std::shared_ptr<ProgramState> program = found->second;
    lock.unlock();
    program->foresight.compile_ahead(program->compiled, launch, pool_.size(), compiling_);
  }

  /// Returns a launch's program, or null, and leaves in `memory` what each argument names.
  std::shared_ptr<ProgramState> look_up(const Launch& launch,
                                        std::vector<std::span<std::byte>>& memory) {
    const std::scoped_lock lock(mutex_);
    const auto program = programs_.find(launch.program);
    if (program == programs_.end()) return nullptr;
    memory.clear();
    for (const Argument& argument : launch.arguments) {
      const auto buffer = memory_of(argument);
      memory.push_back(
          buffer ? std::span(buffers_.at(buffer->buffer).get() + buffer->offset, buffer->size)
                 : std::span<std::byte>());
    }
    return program->second;
  }

  DeviceInfo device_;
  compiler::Compiler compiler_;
  FactsCache facts_;
  ThreadPool pool_;
  TuningBudget tuning_;
  BackgroundJobs compiling_;
  PerQueue<std::optional<Launching>> launching_;
  PagePromoter promoter_;
  std::mutex mutex_;  // For the next two.
  std::unordered_map<ProgramId, std::shared_ptr<ProgramState>> programs_;
  std::unordered_map<BufferId, HostMemory> buffers_;
  CommandQueues queues_;
};

}  // namespace

std::unique_ptr<Backend> make_engine(const Settings& settings, const os::Target& target,
                                     Executor* executor) {
  return std::make_unique<Engine>(settings, target, executor);
}

}  // namespace surefoot::engine
