#include "unit/recovery/model_device.hpp"

#include <CL/cl.h>

#include <atomic>
#include <thread>

#include "hal/program_facts.hpp"
#include "support/overloaded.hpp"

namespace surefoot::testing {
namespace {

std::uint32_t word_of(const Argument& argument) {
  std::uint32_t word = 0;
  std::memcpy(&word, std::get<ValueArgument>(argument).bytes.data(), sizeof word);
  return word;
}

std::shared_ptr<const ProgramFacts> facts_of(const ProgramSource& source) {
  const std::string& text = source.units.at(0).text;
  const std::string name = text.substr(text.rfind('\n') + 1);
  const bool is_real = name == "halve" || name == "orbit";
  const bool is_unordered = name == "shuffle" || name == "say";
  Variance variance = is_real ? variance::rounding : is_unordered ? variance::order : 0;
  if (name == "regroup") variance = variance::groups;
  const ElementType element =
      is_real ? ElementType{ElementType::real, 4} : ElementType{ElementType::unsigned_integer};
  ProgramFacts facts{.has_program_variables = name == "count"};
  facts.kernels = {{name,
                    {{true, element, variance}, {false}, {false}},
                    name == "say",
                    variance,
                    name == "count"}};
  if (name == "exotic") facts.why_not_on_engine = "it has an exotic instruction";
  return std::make_shared<const ProgramFacts>(facts);
}

}  // namespace

Completion Model::run(const Command& command, unsigned whim) {
  Completion completion;
  const auto at = [&](BufferId buffer) { return buffers_.at(buffer).data(); };
  std::visit(
      Overloaded{
          [&](const Build& c) {
            programs_[c.program] = {c.source && c.source->stand_in.rounds_up};
            completion.build = std::make_shared<const BuildReport>(
                BuildReport{.kernels = {{.max_group_size = 4}}});
          },
          [&](const Analyse& c) { completion.facts = facts_of(*c.source); },
          [](const Query& /*unanswered*/) {},
          [](const Reserve&) {},
          [&](const ReleaseProgram& c) { programs_.erase(c.program); },
          [&](const Allocate& c) { buffers_[c.buffer] = Bytes(c.size, std::byte(whim)); },
          [&](const Free& c) { buffers_.erase(c.buffer); },
          [&](const Write& c) {
            copy_box(at(c.buffer), c.in_buffer, c.host.get(), c.in_host, c.extent);
          },
          [&](const Read& c) {
            copy_box(c.host.get(), c.in_host, at(c.buffer), c.in_buffer, c.extent);
          },
          [&](const Copy& c) {
            copy_box(at(c.target), c.in_target, at(c.source), c.in_source, c.extent);
          },
          [&](const Fill& c) { std::fill_n(at(c.buffer) + c.offset, c.size, c.pattern.at(0)); },
          [&](const Launch& c) { completion.printed = launch(c, whim); },
      },
      command);
  return completion;
}

std::string Model::launch(const Launch& launch, unsigned whim) {
  Program& program = programs_.at(launch.program);
  if (launch.kernel == "surefoot_mark_equal_pages") return mark_equal_pages(launch), "";
  const auto& target = std::get<BufferArgument>(launch.arguments.at(0));
  const auto& source = std::get<BufferArgument>(launch.arguments.at(1));
  std::byte* out = buffers_.at(target.buffer).data() + target.offset;
  const std::byte* in = buffers_.at(source.buffer).data() + source.offset;
  if (launch.kernel == "halve" || launch.kernel == "orbit") {
    const float error = habits_.rounding + (program.rounds_up ? 1e-7F : 0);
    for (std::uint64_t offset = 0; offset < target.size; offset += sizeof(float)) {
      float x = 0;
      std::memcpy(&x, out + offset, sizeof x);
      for (int step = 0; launch.kernel == "orbit" && step < 100; ++step)
        x = 3.9F * x * (1 - x) + error;
      if (launch.kernel == "halve") x = x / 2 + 1 + error + static_cast<float>(habits_.flaw);
      std::memcpy(out + offset, &x, sizeof x);
    }
    return "";
  }
  unsigned salt = word_of(launch.arguments.at(2)) + habits_.flaw;
  if (launch.kernel == "shuffle" || launch.kernel == "say" || launch.kernel == "regroup")
    salt += whim;
  if (launch.kernel == "count") salt += ++program.launches;
  for (std::uint64_t index = 0; index < target.size; ++index) {
    out[index] = static_cast<std::byte>(static_cast<unsigned>(out[index]) * 3 +
                                        static_cast<unsigned>(in[index % source.size]) + salt);
  }
  return launch.kernel == "say" ? std::to_string(static_cast<int>(*out)) : "";
}

void Model::mark_equal_pages(const Launch& launch) {
  const auto data = [&](std::size_t index) {
    return buffers_.at(std::get<BufferArgument>(launch.arguments.at(index)).buffer).data();
  };
  const std::size_t size = std::size_t{16} * word_of(launch.arguments.at(3));
  for (std::size_t page = 0; page < launch.grid.global[0] / launch.grid.local.value()[0]; ++page) {
    const bool is_equal = std::memcmp(data(0) + page * size, data(1) + page * size, size) == 0;
    const std::uint32_t mark = is_equal ? word_of(launch.arguments.at(4)) : 0;
    std::memcpy(data(2) + page * sizeof mark, &mark, sizeof mark);
  }
}

void ModelDevice::submit(const Command& command, const Submission& how) {
  const bool is_analysis = std::holds_alternative<Analyse>(command);
  if (on_use_) on_use_(is_analysis);
  if (!is_analysis) on_use_ = nullptr;
  pending_[how.queue].emplace_back(command, how);
}

std::optional<QueueId> ModelDevice::pick_queue() {
  std::vector<QueueId> ready;
  for (std::size_t number = 0; number < queue_count; ++number) {
    const auto queue = static_cast<QueueId>(number);
    const auto has_passed = [&](const Timepoint& point) {
      return ended_[point.queue] >= point.count;
    };
    if (!pending_[queue].empty() &&
        std::ranges::all_of(pending_[queue][0].second.after, has_passed)) {
      ready.push_back(queue);
    }
  }
  return ready.empty() ? std::nullopt : std::optional(ready[random_() % ready.size()]);
}

Result<std::optional<Completion>> ModelDevice::wait(Deadline deadline) {
  const auto queue = pick_queue();
  if (!queue) return std::nullopt;
  const auto [command, how] = pending_[*queue].front();
  const Mishap mishap = hung_                                      ? Mishap::hangs
                        : std::holds_alternative<Analyse>(command) ? Mishap::none
                                                                   : fate_(command);
  if (mishap == Mishap::hangs || mishap == Mishap::lingers) {
    hung_ = mishap == Mishap::hangs;
    std::this_thread::sleep_until(std::min(deadline, deadline_in(Seconds(1e-4))));
    return std::nullopt;
  }
  pending_[*queue].pop_front();
  ++ended_[*queue];
  if (mishap == Mishap::refuses_to_build) {
    return Completion{.build = std::make_shared<const BuildReport>(
                          BuildReport{CL_BUILD_PROGRAM_FAILURE, "note\nerror: not here"}),
                      .queue = *queue};
  }
  if (mishap == Mishap::refuses || mishap == Mishap::refuses_late) {
    const Error refusal{how.refusable ? Fault::caller : Fault::device,
                        CL_MEM_OBJECT_ALLOCATION_FAILURE, describe(command) + ": too much"};
    if (mishap == Mishap::refuses_late || !how.refusable) return refusal;
    return Completion{.queue = *queue, .error = refusal};
  }
  static std::atomic<unsigned> runs = 0;
  // A command that fails takes effect first, which is the harder case.
  Completion completion = model_.run(command, ++runs % 251 + 1);
  completion.queue = *queue;
  if (mishap == Mishap::is_cut_short)
    completion.error = {Fault::internal, CL_OUT_OF_RESOURCES, "killed"};
  if (mishap == Mishap::none || completion.error) return completion;
  return Error{mishap == Mishap::fails ? Fault::device : Fault::kernel, CL_OUT_OF_RESOURCES,
               describe(command) + ": it broke"};
}

}  // namespace surefoot::testing
