// sampled_launch [KERNEL LANES]
//
// Runs a few groups from the middle of a benchmark's launch on this thread, between two marks on
// stderr. With no arguments it lists the kernels, and then its own mappings. This file takes the
// place of the benchmarks' harness and of OpenCL, so that no other code runs between the marks.

#include <algorithm>
#include <cstring>
#include <iostream>
#include <map>

#include "backends/cpu/engine.hpp"
#include "fixtures/results.hpp"
#include "hal/program_facts.hpp"
#include "kernels/kernel.hpp"
#include "platform/files.hpp"
#include "support/log.hpp"

namespace {

using namespace surefoot;
using testing::must;

constexpr std::uint64_t sampled_items = 256;
constexpr std::uint64_t usual_group = 64;

std::unique_ptr<Backend> sampling_engine;
Launch sampled{ProgramId{1}};
bool sees_groups = true;
std::map<cl_mem, BufferArgument> buffer_of_handle;

std::map<std::string, bench::Job>& jobs() {
  static std::map<std::string, bench::Job> all;
  return all;
}

}  // namespace

cl_int clSetKernelArg(cl_kernel /*kernel*/, cl_uint arg_index, size_t arg_size,
                      const void* arg_value) {
  Argument& argument = (sampled.arguments.resize(arg_index + 1), sampled.arguments.back());
  const auto* bytes = static_cast<const std::byte*>(arg_value);
  const auto buffer = bytes != nullptr && arg_size == sizeof(cl_mem)
                          ? buffer_of_handle.find(*static_cast<const cl_mem*>(arg_value))
                          : buffer_of_handle.end();
  if (buffer != buffer_of_handle.end()) {
    argument = buffer->second;
  } else if (bytes != nullptr) {
    argument = ValueArgument{Bytes(bytes, bytes + arg_size)};
  } else {
    argument = LocalArgument{arg_size};
  }
  return CL_SUCCESS;
}

namespace bench {

void check(cl_int status, const char* call) {
  if (status != CL_SUCCESS) throw std::runtime_error(call);
}

Registration::Registration(Job job) {
  jobs().emplace(job.name, std::move(job));
}

Device::Device() = default;

cl_kernel Device::build(const std::string& source, const std::string& kernel,
                        const char* options) const {
  const ProgramSource program{.units = {{source, options, ""}}};
  const Build command{sampled.program, std::make_shared<ProgramSource>(program)};
  const Completion built = must(run(*sampling_engine, command));
  check(built.build->status, built.build->log.c_str());
  sampled.kernel = kernel;
  const Completion analysed = must(run(*sampling_engine, Analyse{command.source}));
  sees_groups = std::ranges::any_of(analysed.facts->find(kernel)->parameters, [](const auto& one) {
    return (one.variance & variance::groups) != 0;
  });
  return nullptr;
}

cl_mem Device::allocate(size_t bytes, cl_mem_flags /*flags*/, const void* contents) const {
  const BufferId buffer{buffer_of_handle.size() + 1};
  const HostMemory memory = must(sampling_engine->shareable_memory(Allocate{buffer, bytes}));
  if (contents != nullptr) std::memcpy(memory.get(), contents, bytes);
  must(run(*sampling_engine, Allocate{buffer, bytes, memory}));
  auto* handle = reinterpret_cast<cl_mem>(memory.get());
  buffer_of_handle[handle] = {buffer, 0, bytes};
  return handle;
}

void Kernel::set_range(Range range) {
  range_ = std::move(range);
  if (range_.local.empty()) range_.local = {usual_group};
  // The engine runs such a kernel in long rows, whatever its local size.
  if (!sees_groups && range_.global.size() == 1) range_.local = {sampled_items};
  range_.local.resize(range_.global.size(), 1);
  Grid& grid = sampled.grid;
  grid.dimensions = range_.global.size();
  grid.local = {1, 1, 1};
  std::uint64_t items = 1;
  std::uint64_t middle = 0;
  for (std::size_t axis = grid.dimensions; axis-- > 0;) {
    const std::uint64_t side = (*grid.local)[axis] = range_.local[axis];
    const std::uint64_t groups = (range_.global[axis] + side - 1) / side;
    grid.global[axis] = groups * side;
    middle = middle * groups + groups / 2;
    items *= side;
  }
  grid.part = {middle, middle + (sampled_items + items - 1) / items};
}

Job kernel_job(const char* name, const char* title, const char* source,
               void (*prepare)(Kernel& kernel, int scale), const Needs& needs) {
  const auto run_twice = [=](double /*scale*/) {
    const Device device;
    Kernel kernel(device, source, name, needs.options);
    prepare(kernel, 1);
    must(run(*sampling_engine, sampled));
    std::cerr << "\nmark\n";
    must(run(*sampling_engine, sampled));
    std::cerr << "\nmark\n";
  };
  return {name, title, run_twice};
}

}  // namespace bench

int main(int count, char** arguments) try {
  if (count != 3) {
    for (const auto& [name, job] : jobs()) std::cout << name << '\n';
    std::cout << '\n' << must(os::read_file("/proc/self/maps", 1 << 20));
    return 0;
  }
  set_log_level(LogLevel::info);
  Settings settings;
  settings.lanes = std::stoul(arguments[2]);
  settings.threads = 1;
  settings.cache_dir.clear();
  sampling_engine = engine::make_engine(settings);
  jobs().at(arguments[1]).run(1);
  sampling_engine.reset();
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
