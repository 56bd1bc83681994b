#include "unit/recovery/model_chain.hpp"

#include <CL/cl.h>

#include <thread>

#include "support/log.hpp"

namespace surefoot::testing {
namespace {

const char* name_of(ModelKernel kernel) {
  constexpr std::array names{"",      "mix",   "shuffle", "say",    "exotic",
                             "count", "halve", "orbit",   "regroup"};
  return names.at(static_cast<std::size_t>(kernel));
}

}  // namespace

Launch launch_of(ModelKernel kernel, BufferArgument target, BufferArgument source, int salt) {
  return {static_cast<ProgramId>(kernel),
          name_of(kernel),
          {target, source, ValueArgument{bytes_of(salt)}}};
}

Mishap healthy(const Command& /*command*/) {
  return Mishap::none;
}

std::vector<std::string>& ModelChain::warnings() {
  static std::vector<std::string> all;
  return all;
}

std::string ModelChain::warning() {
  return warnings().size() == 1 ? warnings()[0] : fmt::format("{} warnings", warnings().size());
}

ModelChain::ModelChain() {
  warnings().clear();
  set_log_sink([](LogLevel, std::string_view text) { warnings().emplace_back(text); });
  settings.patience = Seconds(1000);
}

ModelChain::~ModelChain() {
  backend.reset();
  set_log_sink(nullptr);
}

void ModelChain::start(const std::vector<ModelDevice::Fate>& fates) {
  backend.reset();
  Chain chain;
  opened.assign(fates.size(), 0);
  for (std::size_t index = 0; index < fates.size(); ++index) {
    DeviceInfo device{.platform_name = fmt::format("platform {}", index)};
    device.set_text(CL_DEVICE_NAME, fmt::format("device {}", index));
    device.set<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE, index == 1 ? memory_of_second : 1 << 30);
    device.set<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE, 1 << 30);
    device.set<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY, has_own_memory ? CL_FALSE : CL_TRUE);
    const auto on_use = [this, index](bool is_analysis) {
      is_analysis ? void(++analyses) : void(++opened[index]);
    };
    const Habits habits = index == 0 ? habits_of_first : index == 1 ? habits_of_second : Habits();
    chain.push_back({device,
                     [=, this, is_engine = index + 1 == fates.size(),
                      fate = fates[index]]() -> Result<std::unique_ptr<Backend>> {
                       if (is_engine && !engine_starts) {
                         ++failed_starts;
                         return Error{Fault::internal, CL_OUT_OF_HOST_MEMORY, "no process"};
                       }
                       return std::make_unique<ModelDevice>(device, habits, fate, on_use);
                     }});
  }
  backend = must(protect(std::move(chain), settings, limits));
}

ModelDevice::Fate ModelChain::breakable() {
  return [this](const Command&) { return is_broken ? Mishap::fails : Mishap::none; };
}

std::string ModelChain::error_of(const Command& command) {
  const auto outcome = surefoot::run(*backend, command);
  return outcome ? "no error" : outcome.error().message;
}

void ModelChain::build(const std::vector<ModelKernel>& kernels) {
  const std::size_t before = analyses;
  for (const ModelKernel kernel : kernels) {
    run(Build{static_cast<ProgramId>(kernel),
              source_of(fmt::format("{}\n{}", kernel == ModelKernel::say ? "printf" : "",
                                    name_of(kernel)))});
  }
  // Analyses come in order, so once one more has begun, those before it have their answers.
  run(Build{ProgramId{100 + before}, source_of("\nmix")});
  while (analyses <= before + kernels.size()) std::this_thread::yield();
}

BufferArgument ModelChain::buffer_of_ones(std::uint64_t id, std::uint64_t size) {
  run(Allocate{BufferId{id}, size});
  run(Fill{BufferId{id}, 0, size, {std::byte{1}}});
  return {BufferId{id}, 0, size};
}

Bytes ModelChain::contents(const BufferArgument& buffer) {
  Bytes bytes(buffer.size);
  run(Read{buffer.buffer, {buffer.offset}, {buffer.size}, borrowed(bytes.data())});
  return bytes;
}

}  // namespace surefoot::testing
