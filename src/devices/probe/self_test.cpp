#include "devices/probe/self_test.hpp"

#include <algorithm>
#include <bit>
#include <span>

#include "support/text.hpp"

namespace surefoot::registry {
namespace {

constexpr std::uint64_t largest_group = 64;
constexpr std::size_t longest_quoted_log = 600;

HostMemory shared_copy(const Bytes& bytes) {
  const auto copy = std::make_shared<Bytes>(bytes);
  return {copy, copy->data()};
}

Verdict defect(Status status, const std::string& step, std::string detail) {
  return {.status = status, .detail = std::move(detail), .step = step, .expiry = Expiry::lasting};
}

}  // namespace

std::vector<TestResult> SelfTest::run(const Suite& suite) {
  if (Verdict built = build(suite); built.status != Status::ok) {
    return {{std::string(suite.name), std::move(built)}};
  }
  std::vector<TestResult> results;
  for (const KnownAnswer& test : suite.tests) {
    if (can_go_on_) results.push_back({std::string(test.name), check(test)});
  }
  return results;
}

Verdict SelfTest::build(const Suite& suite) {
  const std::string subject =
      suite.is_feature ? fmt::format("the self-test of {}", suite.name) : "the self-test";
  const std::string name = "the build of " + subject;
  const auto source = std::make_shared<ProgramSource>();
  source->units.push_back({.text = std::string(suite.source)});
  program_ = ProgramId{++last_id_};
  report_.reset();
  Verdict verdict = step(name, {Build{program_, source}});
  if (verdict.status != Status::ok || (report_ && report_->status == 0)) return verdict;
  const std::string log = report_ ? report_->log : "";
  return defect(
      Status::broken, name,
      fmt::format("it cannot build {}: {}", subject, trimmed(log).substr(0, longest_quoted_log)));
}

Verdict SelfTest::check(const KnownAnswer& test) {
  const std::string name = fmt::format("the self-test of {}", test.name);
  const std::string kernel = std::string(self_test_prefix).append(test.name);
  const auto info = std::ranges::find(report_->kernels, kernel, &KernelInfo::name);
  if (info == report_->kernels.end()) {
    return defect(Status::broken, name, name + ": the build left out its kernel");
  }
  const TestLaunch plan = test.prepare(
      std::bit_floor(std::clamp<std::uint64_t>(info->max_group_size, 1, largest_group)));

  std::vector<Command> commands;
  const std::uint64_t size = plan.expected.size();
  const HostMemory result = shared_copy(Bytes(size, std::byte{0xa5}));
  const BufferArgument output = upload(Bytes(size), commands);
  Launch launch{program_, kernel, {output, upload(plan.input, commands)}, plan.grid};
  std::ranges::copy(plan.more_arguments, std::back_inserter(launch.arguments));
  commands.emplace_back(std::move(launch));
  commands.emplace_back(Read{.buffer = output.buffer, .extent = {size}, .host = result});
  if (Verdict ran = step(name, commands); ran.status != Status::ok) return ran;

  const std::span<const std::byte> got(result.get(), size);
  const std::size_t at = std::ranges::mismatch(got, plan.expected).in1 - got.begin();
  if (at == size) return {};
  const std::size_t index = at / plan.element_size;
  return defect(
      Status::wrong, name,
      fmt::format("{}: result {} is {}, not {}", name, index, plan.spell(got.data(), index),
                  plan.spell(plan.expected.data(), index)));
}

Verdict SelfTest::step(const std::string& name, const std::vector<Command>& commands) {
  if (listener_) listener_(name);
  const Deadline deadline = deadline_in(step_timeout_);
  for (const Command& command : commands) backend_.submit(command, {});
  for (std::size_t done = 0; done < commands.size(); ++done) {
    const auto completion = backend_.wait(deadline);
    can_go_on_ = completion && *completion;
    if (!completion) return failed_call(name, completion.error().during("{}", name));
    if (!*completion) return timed_out(name, step_timeout_);
    if ((*completion)->build) report_ = (*completion)->build;
  }
  return {};
}

/// Appends the commands that make a buffer with these contents, and returns it as an argument.
BufferArgument SelfTest::upload(const Bytes& contents, std::vector<Command>& commands) {
  const BufferId buffer{++last_id_};
  const std::uint64_t size = contents.size();
  commands.emplace_back(Allocate{buffer, size});
  commands.emplace_back(Write{.buffer = buffer, .extent = {size}, .host = shared_copy(contents)});
  return {buffer, 0, size};
}

}  // namespace surefoot::registry
