#include "recovery/comeback.hpp"

#include <CL/cl.h>

namespace surefoot {
namespace {

Error objection(std::string message) {
  return {Fault::device, CL_OUT_OF_RESOURCES, std::move(message)};
}

}  // namespace

Comeback::Comeback(const ReplayInputs& inputs, std::size_t current,
                   std::unique_ptr<Backend> backend)
    : inputs_(inputs),
      current_(current),
      replica_(std::make_unique<Replica>(inputs.programs, 0, std::move(backend))) {}

Result<Comeback> Comeback::start(const ReplayInputs& inputs, std::size_t current) {
  if (inputs.journal.live_bytes() >
      inputs.chain.front().device.get<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE)) {
    return objection("the buffers have outgrown it");
  }
  auto backend = inputs.chain.front().open();
  SUREFOOT_TRY(backend);
  return Comeback(inputs, current, *std::move(backend));
}

Result<bool> Comeback::warm_up(Seconds elapsed) {
  while (replica_->in_flight() != 0) {
    const auto step = replica_->wait(no_waiting);
    SUREFOOT_TRY(step);
    stalled_ = *step ? Seconds() : stalled_ + elapsed;
    if (*step) continue;
    if (stalled_ < 10 * inputs_.patience) return false;
    return objection("it gives no answer");
  }
  for (const auto& program : inputs_.programs.launched()) SUREFOOT_TRY(replica_->prepare(program));
  return replica_->in_flight() == 0 && inputs_.programs.await_facts(no_waiting);
}

Result<std::unique_ptr<Replay>> Comeback::replay(Deadline deadline, Seconds elapsed) {
  if (!replay_) {
    if (!inputs_.journal.is_whole() || kernel_with_lost_variables(inputs_.programs)) {
      return objection("the journal cannot restore the context");
    }
    const bool changes_driver =
        !share_a_driver(inputs_.chain.front().device, inputs_.chain[current_].device);
    replay_ = std::make_unique<Replay>(inputs_.journal, inputs_.programs, inputs_.chain,
                                       std::move(replica_), changes_driver);
  }
  const auto has_caught_up = replay_->run(deadline, elapsed);
  SUREFOOT_TRY(has_caught_up);
  if (*has_caught_up) return std::move(replay_);
  if (replay_->stalled() >= inputs_.patience) return objection("it gives no answer");
  return nullptr;
}

}  // namespace surefoot
