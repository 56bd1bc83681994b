#include "backends/opencl/driver_backend.hpp"
#include "hal/refusal.hpp"

#include <algorithm>
#include <optional>
#include <thread>
#include <unordered_map>

#include "backends/opencl/buffers.hpp"
#include "backends/opencl/build_thread.hpp"
#include "backends/opencl/program.hpp"
#include "backends/opencl/quirks.hpp"
#include "backends/opencl/tracker.hpp"
#include "backends/opencl/transfers.hpp"
#include "ipc/spin.hpp"
#include "platform/capture.hpp"

namespace surefoot::driver {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_printed = std::size_t{128} << 20;
constexpr std::uint64_t most_kept_for_reuse = std::uint64_t{256} << 20;

class DriverBackend : public Backend {
 public:
  DriverBackend(VendorDevice device, cl_context context, const Settings& settings,
                Doorbell& doorbell)
      : device_(std::move(device)),
        quirks_(quirks_of(device_.info)),
        // Only an event tells how long one command has run.
        events_(quirks_.costly_events && !settings.timeout ? Events::sparingly : Events::always),
        spin_(spin_time(device_.info, {})),
        context_(context),
        doorbell_(doorbell),
        images_(context, device_.info),
        buffers_(context, device_.info, images_, quirks_.costly_release ? room_for_reuse() : 0),
        builds_(
            [this](const ProgramSource& source) {
              return build_program(context_, device_, source);
            },
            doorbell) {}

  [[nodiscard]] const DeviceInfo& device() const override { return device_.info; }

  void submit(const Command& command, const Submission& how) override {
    if (failure_) return;
    if (how.queue == QueueId::build) return builds_.start(std::get<Build>(command));
    alone_ = how.alone;
    if (const auto started = start(command, how); !started) failure_ = started.error();
  }

  Result<std::optional<Completion>> wait(Deadline deadline) override {
    std::optional<Deadline> idle_since;
    for (bool has_polled = false;; has_polled = true) {
      if (auto completion = take_ended()) return completion;
      // The host kills this process when it hears of the error, which ends all transfers.
      if (failure_ && (busy_.empty() || has_failed_to_wait_)) return *failure_;
      if (busy_.empty() && !builds_.is_busy()) return std::nullopt;
      const bool only_looks = deadline == no_waiting;
      if (has_polled && (only_looks || doorbell_.has_input())) return std::nullopt;
      if (only_looks) {
        for_each_running([](Tracker& tracker) { return tracker.poll(false); });
      } else if (may_block()) {
        for_each_running([](Tracker& tracker) { return tracker.block(); });
      } else {
        const Deadline now = Clock::now();
        if (now >= deadline) return std::nullopt;
        if (idle_since) idle(now - *idle_since, deadline);
        idle_since = idle_since.value_or(now);
        for_each_running([](Tracker& tracker) -> Result<void> {
          SUREFOOT_TRY(tracker.watch());
          return tracker.poll(true);
        });
      }
    }
  }

 private:
  [[nodiscard]] std::uint64_t room_for_reuse() const {
    return std::min(most_kept_for_reuse,
                    device_.info.get<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE) / 16);
  }

  Result<Tracker*> tracker_for(QueueId id, Timed timed) {
    std::optional<Tracker>& tracker = trackers_[id];
    if (tracker && (timed == Timed::no || is_profiling_[id])) return &*tracker;
    is_profiling_[id] = timed == Timed::yes;
    auto queue = create<OwnedQueue, &Api::clCreateCommandQueue>(
        "clCreateCommandQueue", context_, device_.handle,
        is_profiling_[id] ? CL_QUEUE_PROFILING_ENABLE : 0);
    SUREFOOT_TRY(queue);
    if (!tracker) return &tracker.emplace(*std::move(queue), events_, pace_);
    SUREFOOT_TRY(tracker->replace_queue(*std::move(queue)));
    return &*tracker;
  }

  Result<void> start(const Command& command, const Submission& how) {
    const auto tracker = tracker_for(how.queue, how.timed);
    SUREFOOT_TRY(tracker);
    auto pending = (*tracker)->prepare(command, how);
    SUREFOOT_TRY(pending);
    SUREFOOT_TRY(wait_on_device(**tracker, how.after));
    const auto attempt = [&] {
      return std::visit([&](const auto& which) { return start(which, how, **tracker, *pending); },
                        command);
    };
    Result<void> outcome = attempt();
    if (!outcome && may_be_a_refusal(outcome.error().code) && buffers_.release_kept()) {
      outcome = attempt();
    }
    if (!outcome) {
      Error error = outcome.error();
      if (!how.refusable || !may_be_a_refusal(error.code)) return error;
      error.fault = Fault::caller;
      if (!is_alive()) return error;
      pending->is_running = false;
      pending->completion.error = std::move(error);
    }
    (*tracker)->add(*std::move(pending));
    busy_.insert(how.queue);
    return {};
  }

  /// Has later commands of the tracker's queue wait for other queues.
  Result<void> wait_on_device(Tracker& tracker, const std::vector<Timepoint>& after) {
    for (const auto& [queue, count] : after) {
      if (!trackers_[queue]) continue;
      auto event = trackers_[queue]->event_after(count);
      SUREFOOT_TRY(event);
      if (*event == nullptr) continue;
      SUREFOOT_TRY(trackers_[queue]->flush());
      // OpenCL 1.1 has no such barrier.
      if (call<&Api::clEnqueueBarrierWithWaitList>(tracker.queue(), 1, &*event, nullptr) != 0) {
        SUREFOOT_TRY(
            check("clWaitForEvents", function_of<&Api::clWaitForEvents>(*event)(1, &*event)));
      }
    }
    return {};
  }

  /// A driver whose device is lost gives the same statuses as one that refuses.
  bool is_alive() {
    const auto queue =
        create<OwnedQueue, &Api::clCreateCommandQueue>("", context_, device_.handle, 0);
    if (!queue) return false;
    return quirks_.idle_finish_succeeds ? can_copy_a_byte(queue->get())
                                        : call<&Api::clFinish>(queue->get()) == CL_SUCCESS;
  }

  bool can_copy_a_byte(cl_command_queue queue) {
    const auto buffer =
        create<OwnedBuffer, &Api::clCreateBuffer>("", context_, CL_MEM_READ_WRITE, 2, nullptr);
    cl_event made = nullptr;
    if (!buffer || call<&Api::clEnqueueCopyBuffer>(queue, buffer->get(), buffer->get(), 0, 1, 1, 0,
                                                   nullptr, &made) != CL_SUCCESS) {
      return false;
    }
    const OwnedEvent copy(made);
    function_of<&Api::clWaitForEvents>(queue)(1, &made);
    return copy && ask<cl_int, &Api::clGetEventInfo>(made, CL_EVENT_COMMAND_EXECUTION_STATUS) ==
                       CL_COMPLETE;
  }

  Result<void> start(const Build& build, const Submission& /*how*/, Tracker& tracker,
                     Pending& pending) {
    SUREFOOT_TRY(tracker.flush());  // The device works on while the compiler does.
    builds_.finish();               // A build changes the working directory.
    return keep({build.program, build_program(context_, device_, *build.source)},
                pending.completion);
  }

  Result<void> keep(BuildThread::Outcome outcome, Completion& completion) {
    auto& built = outcome.built;
    SUREFOOT_TRY(built);
    completion.build = std::make_shared<const BuildReport>(std::move(built->report));
    if (built->program) programs_.emplace(outcome.program, *std::move(built->program));
    return {};
  }

  static Result<void> start(const Analyse& /*analyse*/, const Submission& /*how*/,
                            Tracker& /*tracker*/, Pending& /*pending*/) {
    return Error{Fault::caller, CL_INVALID_OPERATION, "only the CPU engine analyses programs"};
  }

  Result<void> start(const Query& query, const Submission& /*how*/, Tracker& tracker,
                     Pending& pending) {
    if (const auto program = programs_.find(query.launch.program); program != programs_.end()) {
      pending.completion.answer =
          program->second.ask(device_, tracker.queue(), buffers_, images_, query);
    }
    return {};
  }

  Result<void> start(const ReleaseProgram& release, const Submission& /*how*/, Tracker& /*tracker*/,
                     Pending& /*pending*/) {
    programs_.erase(release.program);
    return {};
  }

  Result<void> start(const Allocate& allocate, const Submission& /*how*/, Tracker& /*tracker*/,
                     Pending& /*pending*/) {
    return buffers_.allocate(allocate);
  }

  Result<void> start(const Reserve& reserve, const Submission& /*how*/, Tracker& /*tracker*/,
                     Pending& pending) {
    auto answer = buffers_.svm().reserve(reserve);
    SUREFOOT_TRY(answer);
    pending.completion.answer = *std::move(answer);
    return {};
  }

  Result<void> start(const Free& free, const Submission& /*how*/, Tracker& tracker,
                     Pending& /*pending*/) {
    // A driver keeps a buffer for as long as commands use it, but not shared virtual memory.
    if (buffers_.svm().contains(free.buffer)) {
      SUREFOOT_TRY(check("clFinish", call<&Api::clFinish>(tracker.queue())));
    }
    buffers_.free(free.buffer);
    return {};
  }

  template <typename Transfer>
  Result<void> start(const Transfer& transfer, const Submission& how, Tracker& tracker,
                     Pending& pending) {
    Transfers transfers(context_, tracker.queue(), scratches_[how.queue], pending.event);
    if constexpr (std::is_same_v<Transfer, Copy>) {
      return transfers.enqueue(buffers_.whole(transfer.source), buffers_.whole(transfer.target),
                               transfer);
    } else {
      return transfers.enqueue(buffers_.whole(transfer.buffer), transfer);
    }
  }

  enum class Moment { before_launch, after_launch };

  /// For the images of a launch that are only copies of their buffers.
  Result<void> update_copies(const Launch& launch, Moment moment, Transfers transfers) {
    for (const Argument& argument : launch.arguments) {
      const auto* image = std::get_if<ImageArgument>(&argument);
      const auto copy = image != nullptr ? buffers_.copy_for(*image) : std::nullopt;
      if (!copy) continue;
      const Storage buffer = buffers_.whole(image->buffer);
      const Extent extent = image->shape.extent();
      const Layout place{image->offset, image->shape.row_pitch, image->shape.slice_pitch};
      if (moment == Moment::before_launch) {
        SUREFOOT_TRY(transfers.enqueue(buffer, *copy, Copy{{}, place, {}, packed(extent), extent}));
      } else if (image->access != ImageAccess::read_only) {
        SUREFOOT_TRY(transfers.enqueue(*copy, buffer, Copy{{}, packed(extent), {}, place, extent}));
      }
    }
    return {};
  }

  Result<void> start(const Launch& launch, const Submission& how, Tracker& tracker,
                     Pending& pending) {
    VendorProgram& program = programs_.at(launch.program);
    const auto enqueue = [&]() -> Result<void> {
      OwnedEvent unwanted;
      const auto update = [&](Moment moment, OwnedEvent& event) {
        return update_copies(launch, moment,
                             {context_, tracker.queue(), scratches_[how.queue], event});
      };
      SUREFOOT_TRY(program.set_arguments(buffers_, images_, launch));
      SUREFOOT_TRY(update(Moment::before_launch, unwanted));
      SUREFOOT_TRY(
          program.enqueue(tracker.queue(), launch, pending.is_running ? nullptr : &pending.event));
      return update(Moment::after_launch, pending.is_running ? unwanted : pending.event);
    };
    if (!how.may_print || !program.may_print()) return enqueue();

    // Drivers print to the process's stdout. No other launch that prints is running, so what
    // arrives there meanwhile is this one's.
    if (!capture_) {
      auto capture = os::StdoutCapture::create();
      SUREFOOT_TRY(capture);
      capture_ = *std::move(capture);
    }
    const auto finish = [&] { return check("clFinish", call<&Api::clFinish>(tracker.queue())); };
    if (tracker.is_running()) SUREFOOT_TRY(finish());
    Result<void> outcome;
    pending.completion.printed = capture_->during(
        [&] {
          outcome = enqueue();
          if (outcome) outcome = finish();
        },
        most_printed);
    return outcome;
  }

  std::optional<Completion> take_ended() {
    for (const QueueId id : busy_) {
      Tracker& tracker = *trackers_[id];
      const auto is_reported = [&](const Timepoint& point) {
        return !trackers_[point.queue] || trackers_[point.queue]->taken() >= point.count;
      };
      if (tracker.oldest().is_running ||
          !std::ranges::all_of(tracker.oldest().after, is_reported)) {
        continue;
      }
      std::optional<Completion> completion = tracker.take_oldest();
      completion->queue = id;
      if (tracker.is_empty()) busy_.erase(id);
      return completion;
    }
    if (auto outcome = builds_.take()) {
      Completion completion{.queue = QueueId::build};
      const auto kept = keep(*std::move(outcome), completion);
      if (kept) return completion;
      failure_ = kept.error();
      has_failed_to_wait_ = true;
    }
    return std::nullopt;
  }

  void for_each_running(const auto& action) {
    for (const QueueId id : busy_) {
      Tracker& tracker = *trackers_[id];
      if (!tracker.is_running()) continue;
      const Result<void> outcome = action(tracker);
      if (outcome) continue;
      failure_ = outcome.error();
      if (tracker.oldest().refusable && may_be_a_refusal(failure_->code)) {
        failure_->fault = Fault::caller;
      }
      has_failed_to_wait_ = true;
      return;
    }
  }

  /// Blocking in the driver hears of an end soonest, but of no new command meanwhile.
  [[nodiscard]] bool may_block() const {
    if (!alone_ || builds_.is_busy() || busy_.has_other_than(*busy_.begin())) return false;
    return trackers_[*busy_.begin()]->runs_only_brief_commands();
  }

  /// Lets a little time pass, after `so_far` has passed with no news.
  void idle(Clock::duration so_far, Deadline deadline) {
    if (!busy_.empty() && spin_ != 0us && (quirks_.spins || so_far < spin_)) {
      if (so_far > spin_) std::this_thread::yield();
      return;
    }
    for (const QueueId id : busy_) {
      trackers_[id]->call_at_next_event(
          [](cl_event, cl_int, void* doorbell) { static_cast<Doorbell*>(doorbell)->ring(); },
          &doorbell_);
    }
    // A callback may come late or never.
    const auto nap = std::clamp<Clock::duration>(so_far / 4, 200us, 20ms);
    doorbell_.sleep_until(std::min(deadline, Clock::now() + nap));
  }

  VendorDevice device_;
  Quirks quirks_;
  Events events_;
  std::chrono::microseconds spin_;
  cl_context context_;
  Doorbell& doorbell_;
  Images images_;
  Buffers buffers_;
  PerQueue<Scratches> scratches_;
  std::unordered_map<ProgramId, VendorProgram> programs_;
  std::optional<os::StdoutCapture> capture_;
  Pace pace_;
  PerQueue<std::optional<Tracker>> trackers_;
  PerQueue<bool> is_profiling_{};
  QueueSet busy_;  ///< Those with a command that has not been reported.
  bool alone_ = false;
  /// Of a command that follows all pending ones, unless `has_failed_to_wait_`.
  std::optional<Error> failure_;
  bool has_failed_to_wait_ = false;
  BuildThread builds_;
};

}  // namespace

Result<OwnedContext> open_context(const VendorDevice& device) {
  const std::array<cl_context_properties, 3> properties{
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(device.platform), 0};
  cl_int status = CL_SUCCESS;
  cl_context context = function_of<&Api::clCreateContext>(device.handle)(
      properties.data(), 1, &device.handle, nullptr, nullptr, &status);
  if (context == nullptr || status != CL_SUCCESS) return call_error("clCreateContext", status);
  return OwnedContext(context);
}

std::unique_ptr<Backend> make_backend(const VendorDevice& device, cl_context context,
                                      const Settings& settings, Doorbell& doorbell) {
  return std::make_unique<DriverBackend>(device, context, settings, doorbell);
}

}  // namespace surefoot::driver
