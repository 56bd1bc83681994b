#include "backends/cpu/engine.hpp"

#include <CL/cl.h>

#include <deque>
#include <unordered_map>

#include "backends/cpu/facts_cache.hpp"
#include "backends/cpu/info/engine_device.hpp"
#include "backends/cpu/launcher.hpp"
#include "backends/cpu/transfers.hpp"
#include "compiler/compiler.hpp"
#include "platform/large_pages.hpp"

namespace surefoot::engine {
namespace {

class Engine final : public Backend {
 public:
  Engine(const Settings& settings, const os::Target& target)
      : device_(engine_device(settings)),
        compiler_({target, settings.lanes, settings.cache_dir, {}}),
        facts_({target, settings.lanes, settings.cache_dir, {}}),
        pool_(device_.get<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS)) {}

  [[nodiscard]] const DeviceInfo& device() const override { return device_; }

  Result<HostMemory> shareable_memory(std::uint64_t size) override {
    if (size > device_.get<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE)) {
      return make_error(Fault::caller, CL_MEM_OBJECT_ALLOCATION_FAILURE,
                        "a buffer of {} bytes is larger than the machine's memory", size);
    }
    const auto pages = os::map_private(size + 2 * engine_buffer_slack, os::Guard::after);
    SUREFOOT_TRY(pages);
    return HostMemory(*pages, pages->get() + engine_buffer_slack);
  }

  void submit(const Command& command, const Submission& how) override {
    if (failure_) return;
    Completion completion{.queue = how.queue};
    if (how.timed == Timed::yes) completion.start_ns = now_ns();
    const auto result = std::visit([&](const auto& c) { return execute(c, completion); }, command);
    if (!result) {
      failure_ = result.error().during("{}", describe(command));
      return;
    }
    if (how.timed == Timed::yes) completion.end_ns = now_ns();
    completed_.push_back(std::move(completion));
  }

  Result<std::optional<Completion>> wait(Deadline /*deadline*/) override {
    std::optional<Completion> oldest;
    if (!completed_.empty()) {
      oldest = std::move(completed_.front());
      completed_.pop_front();
    } else if (failure_) {
      return *failure_;
    }
    return oldest;
  }

 private:
  struct ProgramState {
    std::shared_ptr<compiler::CompiledProgram> compiled;
    std::unordered_map<std::string, KernelState> kernels;
  };

  std::byte* address(BufferId buffer) const { return buffers_.at(buffer).get(); }

  Result<void> execute(const Build& build, Completion& completion) {
    compiler::BuildResult built = compiler_.build(build.source, build.instrument.get());
    completion.build = std::move(built.report);
    if (built.program) programs_[build.program] = {std::move(built.program), {}};
    return {};
  }

  Result<void> execute(const Analyse& analyse, Completion& completion) {
    completion.facts = facts_.get(*analyse.source);
    return {};
  }

  Result<void> execute(const ReleaseProgram& release, Completion& /*completion*/) {
    programs_.erase(release.program);
    return {};
  }

  Result<void> execute(const Allocate& allocate, Completion& /*completion*/) {
    auto memory = allocate.storage ? allocate.storage : shareable_memory(allocate.size);
    SUREFOOT_TRY(memory);
    buffers_[allocate.buffer] = *std::move(memory);
    return {};
  }

  Result<void> execute(const Free& free, Completion& /*completion*/) {
    buffers_.erase(free.buffer);
    uses_as_table_.erase(free.buffer);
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
    const auto state = find_kernel(launch);
    SUREFOOT_TRY(state);
    memory_.clear();
    for (const Argument& argument : launch.arguments) {
      const auto* buffer = std::get_if<BufferArgument>(&argument);
      memory_.push_back(buffer != nullptr
                            ? std::span(address(buffer->buffer) + buffer->offset, buffer->size)
                            : std::span<std::byte>());
    }
    SUREFOOT_TRY(launcher_.prepare(**state, launch, memory_));
    note_tables(launch, launcher_.large_tables(**state));
    if (completion.start_ns != 0) completion.start_ns = now_ns();  // Compiling is not running.
    launcher_.run(**state);
    completion.printed = compiler::take_printed();
    return {};
  }

  /// Large pages spare a table's readers most of their page walks, but cost a copy of it.
  void note_tables(const Launch& launch, std::uint64_t tables) {
    for (; tables != 0; tables &= tables - 1) {
      const int index = std::countr_zero(tables);
      const BufferId buffer = std::get<BufferArgument>(launch.arguments[index]).buffer;
      if (++uses_as_table_[buffer] == 2) os::move_into_large_pages(memory_[index]);
    }
  }

  Result<KernelState*> find_kernel(const Launch& launch) {
    const auto program = programs_.find(launch.program);
    if (program == programs_.end()) {
      return Error{Fault::caller, CL_INVALID_PROGRAM_EXECUTABLE, "its program is not built"};
    }
    KernelState& state = program->second.kernels[launch.kernel];
    if (state.kernel == nullptr) {
      state.program = program->second.compiled.get();
      state.kernel = state.program->find(launch.kernel);
    }
    if (state.kernel == nullptr) {
      return Error{Fault::caller, CL_INVALID_KERNEL_NAME, "its program has no such kernel"};
    }
    return &state;
  }

  DeviceInfo device_;
  compiler::Compiler compiler_;
  FactsCache facts_;
  ThreadPool pool_;
  Launcher launcher_{pool_};
  std::unordered_map<ProgramId, ProgramState> programs_;
  std::unordered_map<BufferId, HostMemory> buffers_;
  std::unordered_map<BufferId, std::uint64_t> uses_as_table_;
  std::vector<std::span<std::byte>> memory_;  ///< Kept between launches to spare an allocation.
  std::deque<Completion> completed_;
  std::optional<Error> failure_;
};

}  // namespace

std::unique_ptr<Backend> make_engine(const Settings& settings, const os::Target& target) {
  return std::make_unique<Engine>(settings, target);
}

}  // namespace surefoot::engine
