#include "verify/judge/retrial.hpp"

#include <CL/cl.h>

namespace surefoot::verify {
namespace {

/// What each range holds afterwards.
Result<std::vector<HostMemory>> rerun(const LaunchCapture& capture, const ProgramSource& source,
                                      Session& device, std::span<const BufferId> buffers) {
  const auto program = device.build(source);
  SUREFOOT_TRY(program);
  if (program->report->status != CL_SUCCESS) return Error{Fault::device, program->report->status};
  for (std::size_t index = 0; index < buffers.size(); ++index) {
    const CapturedRange& range = capture.ranges[index];
    SUREFOOT_TRY(device.execute(Write{buffers[index], {}, {range.size}, range.before}));
  }
  Launch launch = capture.moved_to(buffers, 0);
  launch.program = program->id;
  SUREFOOT_TRY(device.execute(launch));
  std::vector<HostMemory> results;
  for (const CapturedRange& range : capture.ranges) {
    auto result = range.may_change ? allocate_host_memory(range.size) : range.before;
    SUREFOOT_TRY(result);
    if (range.may_change)
      SUREFOOT_TRY(device.execute(Read{buffers[results.size()], {}, {range.size}, *result}));
    results.push_back(*std::move(result));
  }
  return results;
}

}  // namespace

Retrial try_again(const LaunchCapture& capture, const Judge& judge, Session& device) {
  std::vector<BufferId> buffers;
  while (buffers.size() < capture.ranges.size()) {
    const auto buffer = device.allocate(capture.allocation_for(buffers.size(), {}));
    if (!buffer) return Retrial::wrong;
    buffers.push_back(buffer->buffer);
  }
  ProgramSource source = *capture.source;
  auto results = rerun(capture, source, device, buffers);
  if (!results) return Retrial::wrong;
  if (judge.accepts(*results)) return Retrial::right;
  if (std::exchange(source.stand_in.unoptimised, true)) return Retrial::wrong;
  results = rerun(capture, source, device, buffers);
  return results && judge.accepts(*results) ? Retrial::right_if_unoptimised : Retrial::wrong;
}

}  // namespace surefoot::verify
