#include "unit/compiler/builtins/program.hpp"

#include <cstring>

#include "fixtures/backends.hpp"

namespace surefoot::testing {
namespace {

/// Nothing is cached on disk, so that every run tests the compiler.
Backend& engine(Target target) {
  static std::unique_ptr<Backend> backends[2];
  const bool scalar = target == Target::scalar_engine;
  std::unique_ptr<Backend>& backend = backends[scalar ? 1 : 0];
  const Settings settings{.lanes = scalar ? 1U : 0U};
  if (!backend) backend = must(Worker::start_engine()).open(0, engine_device(settings), settings);
  return *backend;
}

std::uint64_t next_id() {
  static std::uint64_t last = 0;
  return ++last;
}

std::string launch_on(Target target, const std::string& source, const std::vector<Memory>& buffers,
                      const Grid& grid) {
  Backend& backend = engine(target);
  const char* options = target == Target::fast_math ? "-cl-fast-relaxed-math" : "";
  const auto perform = [&](const Command& command) {
    return must(run(backend, command, generous_deadline()));
  };
  Launch launch{ProgramId{next_id()}, "run", {}, grid};
  const auto report = perform(Build{launch.program, source_of(source, options)}).build;
  if (report->status != 0) throw std::runtime_error(report->log + "\nin\n" + source);

  std::vector<Allocate> allocations;
  for (const Memory& buffer : buffers) {
    const Allocate& allocation =
        allocations.emplace_back(BufferId{next_id()}, buffer.size(),
                                 must(backend.shareable_memory({.size = buffer.size()})));
    std::memcpy(allocation.storage.get(), buffer.data(), buffer.size());
    perform(allocation);
    launch.arguments.emplace_back(BufferArgument{allocation.buffer, 0, buffer.size()});
  }
  std::string printed = perform(launch).printed;
  for (std::size_t index = 0; index < buffers.size(); ++index) {
    std::memcpy(buffers[index].data(), allocations[index].storage.get(), buffers[index].size());
    perform(Free{allocations[index].buffer});
  }
  perform(ReleaseProgram{launch.program});
  return printed;
}

}  // namespace

const char* name_of(Target target) {
  if (target == Target::baseline) return "the baseline";
  return target == Target::scalar_engine ? "the engine with one lane" : "the engine";
}

std::string launch(Target target, const std::string& source, const std::vector<Memory>& buffers,
                   std::size_t items, std::size_t group) {
  if (target == Target::baseline) return launch_on_baseline(source, buffers, items);
  Grid grid{.global = {items, 1, 1}};
  if (group != 0) grid.local = {group, 1, 1};
  return launch_on(target, source, buffers, grid);
}

}  // namespace surefoot::testing
