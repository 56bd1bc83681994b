#include "unit/recovery/model_device.hpp"

#include <CL/cl.h>

#include <thread>

#include "support/overloaded.hpp"

namespace surefoot::testing {

Completion Model::run(const Command& command, unsigned whim) {
  Completion completion;
  const auto at = [&](BufferId buffer) { return buffers_.at(buffer).data(); };
  std::visit(
      Overloaded{
          [&](const Build& c) {
            programs_.insert(c.program);
            completion.build = std::make_shared<const BuildReport>();
          },
          [](const Analyse&) {},
          [&](const ReleaseProgram& c) { programs_.erase(c.program); },
          [&](const Allocate& c) { buffers_[c.buffer] = Bytes(c.size, std::byte(whim | 1)); },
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
  if (!programs_.contains(launch.program)) throw std::logic_error("the program is not built");
  const auto& target = std::get<BufferArgument>(launch.arguments.at(0));
  const auto& source = std::get<BufferArgument>(launch.arguments.at(1));
  auto salt = static_cast<unsigned>(std::get<ValueArgument>(launch.arguments.at(2)).bytes.at(0));
  if (launch.kernel != "mix") salt += whim;
  std::byte* out = buffers_.at(target.buffer).data() + target.offset;
  const std::byte* in = buffers_.at(source.buffer).data() + source.offset;
  for (std::uint64_t index = 0; index < target.size; ++index) {
    out[index] = static_cast<std::byte>(static_cast<unsigned>(out[index]) * 3 +
                                        static_cast<unsigned>(in[index % source.size]) + salt);
  }
  return launch.kernel == "say" ? std::to_string(static_cast<int>(*out)) : "";
}

Result<std::optional<Completion>> ModelDevice::wait(Deadline deadline) {
  if (pending_.empty()) return std::nullopt;
  const Mishap mishap = hung_ ? Mishap::hangs : fate_(pending_.front());
  if (mishap == Mishap::hangs || mishap == Mishap::lingers) {
    hung_ = mishap == Mishap::hangs;
    std::this_thread::sleep_until(std::min(deadline, deadline_in(Seconds(1e-4))));
    return std::nullopt;
  }
  const Command command = std::move(pending_.front());
  pending_.pop_front();
  if (mishap == Mishap::refuses_to_build) {
    return Completion{.build = std::make_shared<const BuildReport>(
                          BuildReport{CL_BUILD_PROGRAM_FAILURE, "note\nerror: not here"})};
  }
  static unsigned runs = 0;
  // A command that fails takes effect first, which is the harder case.
  Completion completion = model_.run(command, ++runs);
  if (mishap == Mishap::none) return completion;
  return Error{Fault::device, CL_OUT_OF_RESOURCES, describe(command) + ": it broke"};
}

}  // namespace surefoot::testing
