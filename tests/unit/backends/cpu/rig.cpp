#include "unit/backends/cpu/rig.hpp"

#include <cstring>
#include <numeric>
#include <stdexcept>

#include "fixtures/results.hpp"

namespace surefoot::testing {
namespace {

std::string last_logged;
thread_local bool has_rig = false;

}  // namespace

Grid line(std::uint64_t global, std::uint64_t local) {
  Grid grid{1, {0, 0, 0}, {global, 1, 1}, {}};
  if (local != 0) grid.local = {local, 1, 1};
  return grid;
}

std::vector<std::vector<std::size_t>> groups_of(const Grid& grid) {
  const auto& [nx, ny, nz] = grid.global;
  const auto& [lx, ly, lz] = grid.local.value();
  const std::size_t along_x = (nx + lx - 1) / lx;
  const std::size_t along_y = (ny + ly - 1) / ly;
  std::vector<std::vector<std::size_t>> groups(along_x * along_y * ((nz + lz - 1) / lz));
  for (std::size_t i = 0; i < nx * ny * nz; ++i)
    groups[(i / nx / ny / lz * along_y + i / nx % ny / ly) * along_x + i % nx / lx].push_back(i);
  return groups;
}

std::vector<Mode> every_mode() {
  std::vector<Mode> modes{{1}, {0}, {16}, {4, os::targets().front()}};
  for (const os::Target& target : os::host_targets()) {
    if (target.fma && target.vector_bytes != os::host_target().vector_bytes)
      modes.push_back({8, target});
  }
  return modes;
}

std::string name_of(const Mode& mode) {
  return fmt::format("lanes{}_of_{}_bytes", mode.lanes, mode.target.vector_bytes);
}

Rig::Rig(const std::string& source, const Mode& mode, const std::string& options) {
  has_rig = true;
  set_log_level(LogLevel::info);
  set_log_sink([](LogLevel, std::string_view text) {
    if (has_rig && text.find("times the speed of") == std::string_view::npos) last_logged = text;
  });
  Settings settings;
  settings.lanes = mode.lanes;
  settings.threads = mode.threads;
  settings.cache_dir = mode.cache_dir;
  engine_ = engine::make_engine(settings, mode.target);
  const ProgramSource program{BuildGoal::build, {{source, options, ""}}, "", mode.stand_in};
  Build build{ProgramId{1}, std::make_shared<ProgramSource>(program)};
  if (mode.instrument) build.instrument = std::make_shared<AnalysisRequest>(*mode.instrument);
  const Completion built = must(run(*engine_, build));
  if (built.build->status != 0) throw std::runtime_error(built.build->log);
}

Result<Completion> Rig::try_launch(const Grid& grid, const std::vector<Arg>& arguments) {
  Launch launch{ProgramId{1}, "k", {}, grid};
  std::vector<HostMemory> copies(arguments.size());
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const std::span<std::byte> memory = arguments[at].memory;
    launch.arguments.push_back(arguments[at].argument);
    if (memory.empty()) continue;
    const HostMemory pages = must(os::map_private(memory.size(), os::Guard::after));
    copies[at] = HostMemory(pages, pages.get() + os::whole_pages(memory.size()) - memory.size());
    std::memcpy(copies[at].get(), memory.data(), memory.size());
    const BufferId buffer{++buffers_};
    SUREFOOT_TRY(run(*engine_, Allocate{buffer, memory.size(), copies[at]}));
    if (auto* image = std::get_if<ImageArgument>(&launch.arguments.back())) {
      image->buffer = buffer;
    } else {
      launch.arguments.back() = BufferArgument{buffer, 0, memory.size()};
    }
  }
  Result<Completion> completion = run(*engine_, launch);
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const std::span<std::byte> memory = arguments[at].memory;
    if (!memory.empty()) std::memcpy(memory.data(), copies[at].get(), memory.size());
  }
  return completion;
}

Completion Rig::launch(const Grid& grid, const std::vector<Arg>& arguments) {
  Completion completion = must(try_launch(grid, arguments));
  // The scalar retry gives right answers, and would hide a broken vectoriser from every test.
  if (last_logged.find("vectorising failed") != std::string::npos) {
    throw std::runtime_error(std::exchange(last_logged, {}));
  }
  return completion;
}

std::string Rig::summary() {
  return last_logged;
}

std::vector<int> counting(std::size_t size) {
  std::vector<int> numbers(size);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

}  // namespace surefoot::testing
