#include "fleet/self_test.hpp"

#include <algorithm>
#include <bit>
#include <span>

#include "base/text.hpp"
#include "fleet/known_answers.hpp"

namespace surefoot::fleet {
namespace {

constexpr ProgramId program{1};
constexpr std::uint64_t largest_group = 64;
constexpr std::size_t longest_quoted_log = 600;

class SelfTest {
 public:
  SelfTest(Backend& backend, Seconds step_time) : backend_(backend), step_time_(step_time) {}

  Verdict run() {
    const bool doubles = backend_.device().has_extension("cl_khr_fp64");
    const auto source = std::make_shared<ProgramSource>();
    source->units.push_back({.text = known_answer_source(doubles)});
    if (!step("the self-test's build", {Build{program, source}})) return verdict_;
    if (!report_ || report_->status != 0) {
      const std::string log = report_ ? report_->log : "";
      return {Status::broken, fmt::format("it cannot build the self-test: {}",
                                          trimmed(log).substr(0, longest_quoted_log))};
    }
    for (const KnownAnswer& test : known_answers(doubles)) {
      if (!passes(test)) break;
    }
    return verdict_;
  }

 private:
  bool fail(Status status, std::string detail) {
    verdict_ = {status, std::move(detail)};
    return false;
  }

  bool step(const std::string& name, const std::vector<Command>& commands) {
    const Deadline deadline = deadline_in(step_time_);
    for (const Command& command : commands) backend_.submit(command, Timed::no);
    for (std::size_t done = 0; done < commands.size(); ++done) {
      const auto completion = backend_.wait(deadline);
      if (!completion) return fail(Status::broken, name + ": " + completion.error().message);
      if (!*completion) {
        return fail(Status::hung, fmt::format("{} took more than {} s", name, step_time_.count()));
      }
      if ((*completion)->build) report_ = (*completion)->build;
    }
    return true;
  }

  /// Appends the commands that make a buffer with these contents, and returns it as an argument.
  BufferArgument upload(const HostMemory& contents, std::uint64_t size,
                        std::vector<Command>& commands) {
    const BufferId buffer{++buffer_count_};
    commands.emplace_back(Allocate{buffer, size});
    commands.emplace_back(Write{.buffer = buffer, .extent = {size}, .host = contents});
    return {buffer, 0, size};
  }

  static HostMemory shared_copy(const Bytes& bytes) {
    const auto copy = std::make_shared<Bytes>(bytes);
    return {copy, copy->data()};
  }

  bool passes(const KnownAnswer& test) {
    const std::string name = fmt::format("the self-test of {}", test.name);
    const std::string kernel = std::string(self_test_prefix).append(test.name);
    const auto info = std::ranges::find(report_->kernels, kernel, &KernelInfo::name);
    if (info == report_->kernels.end()) {
      return fail(Status::broken, name + ": the build left out its kernel");
    }
    const Trial trial = test.trial(
        std::bit_floor(std::clamp<std::uint64_t>(info->max_group_size, 1, largest_group)));

    std::vector<Command> commands;
    const std::uint64_t size = trial.expected.size();
    const HostMemory result = shared_copy(Bytes(size, std::byte{0xa5}));
    const BufferArgument output = upload(shared_copy(Bytes(size)), size, commands);
    const BufferArgument input = upload(shared_copy(trial.input), trial.input.size(), commands);
    Launch launch{program, kernel, {output, input}, trial.grid};
    std::ranges::copy(trial.more_arguments, std::back_inserter(launch.arguments));
    commands.emplace_back(std::move(launch));
    commands.emplace_back(Read{.buffer = output.buffer, .extent = {size}, .host = result});
    if (!step(name, commands)) return false;

    const std::span<const std::byte> got(result.get(), size);
    const std::size_t at = std::ranges::mismatch(got, trial.expected).in1 - got.begin();
    if (at == size) return true;
    const std::size_t index = at / trial.element_size;
    return fail(Status::wrong, fmt::format("{}: result {} is {}, not {}", name, index,
                                           trial.spell(got.data(), index),
                                           trial.spell(trial.expected.data(), index)));
  }

  Backend& backend_;
  Seconds step_time_;
  std::shared_ptr<const BuildReport> report_;
  std::uint64_t buffer_count_ = 0;
  Verdict verdict_;
};

}  // namespace

Verdict self_test(Backend& backend, Seconds step_time) {
  return SelfTest(backend, step_time).run();
}

}  // namespace surefoot::fleet
