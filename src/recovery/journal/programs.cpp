#include "recovery/journal/programs.hpp"

#include <CL/cl.h>

#include <algorithm>

#include "source/printing.hpp"
#include "source/variables.hpp"

namespace surefoot {

const KernelFacts* ProgramRecord::facts_of(KernelRecord& kernel) const {
  if (kernel.facts != nullptr || !facts || facts->get() == nullptr) return kernel.facts;
  const Launch& launch = std::get<Launch>(*kernel.last_launch);
  const KernelFacts* found = facts->get()->find(launch.kernel);
  if (found != nullptr && found->parameters.size() == launch.arguments.size()) kernel.facts = found;
  return kernel.facts;
}

bool ProgramRecord::may_have_variables() const {
  if (const ProgramFacts* known = facts ? facts->get() : nullptr;
      known != nullptr && !known->kernels.empty()) {
    return known->has_program_variables;
  }
  return surefoot::may_have_variables(*build.source);
}

std::shared_ptr<ProgramRecord> Programs::add(const Build& build) {
  if (all_.size() >= prune_at_) {
    std::erase_if(all_, [](const auto& program) { return program.expired(); });
    prune_at_ = 2 * all_.size() + 16;
  }
  auto program = std::make_shared<ProgramRecord>(ProgramRecord{build, may_print(*build.source)});
  all_.push_back(program);
  return alive_[build.program] = program;
}

Build Programs::build_for(std::size_t candidate, const ProgramRecord& program) const {
  if (candidate == 0) return program.build;
  return {program.build.program,
          as_written_for(chain_.front().device, macros_, *program.build.source)};
}

bool Programs::note_build(std::size_t candidate, const ProgramRecord& program,
                          const BuildReport& report) {
  if (candidate != 0) return true;
  if (program.is_launched && !program.has_run_on_first &&
      !macros_.agrees_with(chain_.front().device, report)) {
    return false;
  }
  macros_.learn(report);
  return true;
}

void Programs::request_facts(ProgramRecord& program) {
  if (program.facts || program.build.source->goal == BuildGoal::compile) return;
  program.facts = analyser_.request(build_for(chain_.size() - 1, program).source);
  const DeviceInfo& first = chain_.front().device;
  program.are_facts_exact = first.get<cl_uint>(CL_DEVICE_ADDRESS_BITS) ==
                                chain_.back().device.get<cl_uint>(CL_DEVICE_ADDRESS_BITS) &&
                            !macros_.unknown_in(first, *program.build.source);
}

std::vector<std::shared_ptr<ProgramRecord>> Programs::launched() {
  std::vector<std::shared_ptr<ProgramRecord>> programs;
  for (const auto& weak : all_) {
    if (auto program = weak.lock(); program && program->is_launched) {
      programs.push_back(std::move(program));
    }
  }
  return programs;
}

void Programs::retry_facts() {
  for (const auto& program : launched()) {
    if (!program->facts || !program->facts->may_be_retried()) continue;
    program->facts = nullptr;
    request_facts(*program);
  }
}

bool Programs::await_facts(Deadline deadline) {
  return std::ranges::all_of(launched(), [&](const auto& program) {
    return !program->facts || program->facts->wait(deadline) != nullptr;
  });
}

std::optional<std::string> Programs::why_not_on(std::size_t candidate) {
  const DeviceInfo& first = chain_.front().device;
  const DeviceInfo& device = chain_[candidate].device;
  if (share_a_driver(first, device)) return std::nullopt;
  if (const auto bits = first.get<cl_uint>(CL_DEVICE_ADDRESS_BITS);
      bits != device.get<cl_uint>(CL_DEVICE_ADDRESS_BITS)) {
    return fmt::format("its programs were written for addresses of {} bits", bits);
  }
  for (const auto& program : launched()) {
    if (const auto reason = why_not_on(candidate, *program)) {
      const auto first_kernel = std::ranges::min_element(
          program->kernels, {}, [](const auto& kernel) { return kernel.first; });
      return fmt::format("the program of {} would not mean the same: {}", first_kernel->first,
                         *reason);
    }
  }
  return std::nullopt;
}

std::optional<std::string> Programs::why_not_on(std::size_t candidate,
                                                const ProgramRecord& program) const {
  const DeviceInfo& first = chain_.front().device;
  if (program.facts && !program.facts->get()->why_not_on_engine.empty()) {
    return program.facts->get()->why_not_on_engine;
  }
  if (const auto macro = macros_.unknown_in(first, *program.build.source);
      macro && program.has_run_on_first) {
    return fmt::format("it depends on what the driver makes of {}", *macro);
  }
  if (candidate + 1 != chain_.size() && program.facts &&
      std::ranges::count(program.facts->get()->extensions, "cl_khr_subgroups") != 0) {
    return "it may rely on the size of the first device's sub-groups";
  }
  // Only the engine imitates another vendor's warps.
  if (candidate + 1 != chain_.size() &&
      build_for(candidate, program).source->stand_in.warp_width != 0 &&
      chain_[candidate].device.text(CL_DEVICE_VENDOR) != first.text(CL_DEVICE_VENDOR)) {
    return "it may rely on the first device's warps";
  }
  return std::nullopt;
}

}  // namespace surefoot
