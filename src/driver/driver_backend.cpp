#include "driver/driver_backend.hpp"

#include <algorithm>
#include <deque>
#include <unordered_map>

#include "base/log.hpp"
#include "base/os/capture.hpp"
#include "driver/buffers.hpp"
#include "driver/opencl.hpp"
#include "driver/program.hpp"
#include "driver/transfers.hpp"

namespace surefoot::driver {
namespace {

constexpr std::size_t most_printed = std::size_t{16} << 20;
/// Pinning takes milliseconds, which smaller transfers never win back.
constexpr std::uint64_t smallest_pinned_transfer = std::uint64_t{256} << 10;

/// A command that the driver has accepted.
struct Pending {
  OwnedEvent event;                ///< Null if the driver has nothing left to do for it.
  std::uint64_t submitted_ns = 0;  ///< 0 if it is not timed.
  Completion completion;
};

cl_int await(cl_event event) {
  return function_of<&Api::clWaitForEvents>(event)(1, &event);
}

class DriverBackend : public Backend {
 public:
  DriverBackend(VendorDevice device, OwnedContext context, std::span<std::byte> staging)
      : device_(std::move(device)),
        context_(std::move(context)),
        buffers_(context_.get()),
        unpinned_(staging) {}
  ~DriverBackend() override { finish(); }

  /// The commands on the old queue finish first, which keeps the stream in order.
  Result<void> replace_queue(cl_command_queue_properties properties) {
    SUREFOOT_TRY(check("clFinish", finish()));
    auto queue = create<OwnedQueue, &Api::clCreateCommandQueue>(
        "clCreateCommandQueue", context_.get(), device_.handle, properties);
    SUREFOOT_TRY(queue);
    queue_ = *std::move(queue);
    profiling_ = (properties & CL_QUEUE_PROFILING_ENABLE) != 0;
    return {};
  }

  [[nodiscard]] const DeviceInfo& device() const override { return device_.info; }

  void submit(const Command& command, Timed timed) override {
    if (failure_) return;
    Pending pending;
    if (const auto started = start(command, timed, pending)) {
      pending_.push_back(std::move(pending));
    } else {
      failure_ = started.error();
    }
  }

  Result<std::optional<Completion>> wait(Deadline deadline) override {
    if (pending_.empty()) {
      if (failure_) return end_stream(*failure_);
      return std::optional<Completion>();
    }
    Pending& oldest = pending_.front();
    if (oldest.event) {
      const auto done = is_done(oldest.event.get(), deadline);
      if (!done) return end_stream(done.error());
      if (!*done) return std::optional<Completion>();
    }
    if (oldest.submitted_ns != 0) add_times(oldest);
    std::optional<Completion> completion = std::move(oldest.completion);
    pending_.pop_front();
    return completion;
  }

 private:
  cl_int finish() { return queue_ ? call<&Api::clFinish>(queue_.get()) : CL_SUCCESS; }

  Result<void> flush() {
    if (!std::exchange(unflushed_, false)) return {};
    return check("clFlush", call<&Api::clFlush>(queue_.get()));
  }

  Error end_stream(Error error) {
    finish();  // Later transfers may still be using host memory.
    pending_.clear();
    failure_ = error;
    return error;
  }

  Result<bool> is_done(cl_event event, Deadline deadline) {
    cl_int waited = CL_SUCCESS;
    if (deadline != no_waiting && deadline > Clock::now()) {
      SUREFOOT_TRY(flush());
      waited = await(event);
    }
    cl_int state = CL_COMPLETE;
    const cl_int asked = call<&Api::clGetEventInfo>(event, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                                    sizeof state, &state, nullptr);
    if (state < 0) return call_error("the command", state);
    SUREFOOT_TRY(check("clWaitForEvents", waited));
    SUREFOOT_TRY(check("clGetEventInfo", asked));
    return state == CL_COMPLETE;
  }

  /// The device's clock has an origin of its own. The moment of queueing is known on both clocks.
  void add_times(Pending& pending) {
    const auto stamp = [&](cl_profiling_info which) -> std::uint64_t {
      if (!pending.event) return 0;
      return ask<cl_ulong, &Api::clGetEventProfilingInfo>(pending.event.get(), which).value_or(0);
    };
    const std::uint64_t queued = stamp(CL_PROFILING_COMMAND_QUEUED);
    const std::uint64_t start = stamp(CL_PROFILING_COMMAND_START);
    const std::uint64_t end = stamp(CL_PROFILING_COMMAND_END);
    const std::uint64_t earliest = std::max(pending.submitted_ns, last_end_ns_);
    const std::uint64_t latest = now_ns();
    const std::uint64_t length = std::min(end - std::min(start, end), latest - earliest);
    const std::uint64_t estimate = pending.submitted_ns + (start - std::min(queued, start));
    pending.completion.start_ns = std::clamp(estimate, earliest, latest - length);
    pending.completion.end_ns = last_end_ns_ = pending.completion.start_ns + length;
  }

  Result<void> start(const Command& command, Timed timed, Pending& pending) {
    if (timed == Timed::yes) {
      if (!profiling_) SUREFOOT_TRY(replace_queue(CL_QUEUE_PROFILING_ENABLE));
      pending.submitted_ns = now_ns();
    }
    SUREFOOT_TRY(std::visit([&](const auto& which) { return start(which, pending); }, command));
    unflushed_ = unflushed_ || pending.event != nullptr;
    return {};
  }

  Result<void> start(const Build& build, Pending& pending) {
    SUREFOOT_TRY(flush());  // The device works on while the compiler does.
    auto built = build_program(context_.get(), device_, *build.source);
    SUREFOOT_TRY(built);
    pending.completion.build = std::make_shared<const BuildReport>(std::move(built->report));
    if (built->program) programs_.emplace(build.program, *std::move(built->program));
    return {};
  }

  Result<void> start(const ReleaseProgram& release, Pending& /*pending*/) {
    programs_.erase(release.program);
    return {};
  }

  Result<void> start(const Allocate& allocate, Pending& /*pending*/) {
    return buffers_.allocate(allocate.buffer, allocate.size);
  }

  Result<void> start(const Free& free, Pending& /*pending*/) {
    buffers_.free(free.buffer);
    return {};
  }

  template <typename Transfer>
  Result<void> start(const Transfer& transfer, Pending& pending) {
    if constexpr (std::is_same_v<Transfer, Write> || std::is_same_v<Transfer, Read>) {
      if (transfer.extent.bytes() >= smallest_pinned_transfer) pin_staging();
    }
    return enqueue(queue_.get(), buffers_, transfer, pending.event);
  }

  Result<void> start(const Launch& launch, Pending& pending) {
    Program& program = programs_.at(launch.program);
    const auto enqueue = [&] {
      return program.enqueue(queue_.get(), buffers_, launch, pending.event);
    };
    if (!program.may_print()) return enqueue();

    // Drivers print to the process's stdout. What arrives there while this launch runs alone is
    // its.
    if (!capture_) {
      auto capture = os::StdoutCapture::create();
      SUREFOOT_TRY(capture);
      capture_ = *std::move(capture);
    }
    if (!pending_.empty()) SUREFOOT_TRY(check("clFinish", finish()));
    Result<void> outcome;
    pending.completion.printed = capture_->during(
        [&] {
          outcome = enqueue();
          if (outcome) outcome = check("clFinish", finish());
        },
        most_printed);
    return outcome;
  }

  /// Drivers pin the memory of a mapped host-pointer buffer, and then transfer from it without a
  /// copy of their own. Failing costs speed only.
  void pin_staging() {
    const std::span<std::byte> staging = std::exchange(unpinned_, {});
    if (staging.empty() || device_.info.get<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY) != CL_FALSE) {
      return;
    }
    auto buffer = create<OwnedBuffer, &Api::clCreateBuffer>("clCreateBuffer", context_.get(),
                                                            CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR,
                                                            staging.size(), staging.data());
    if (!buffer) return log(LogLevel::info, "staging is not pinned: {}", buffer.error().message);
    pinned_ = *std::move(buffer);
    // The staging memory is in use. Any other kind of map may copy stale bytes over it.
    cl_int status = CL_SUCCESS;
    call<&Api::clEnqueueMapBuffer>(queue_.get(), pinned_.get(), CL_TRUE,
                                   CL_MAP_WRITE_INVALIDATE_REGION, 0, staging.size(), 0, nullptr,
                                   nullptr, &status);
    if (status != CL_SUCCESS) log(LogLevel::info, "staging is not pinned: status {}", status);
  }

  VendorDevice device_;
  OwnedContext context_;
  OwnedQueue queue_;
  Buffers buffers_;
  std::unordered_map<ProgramId, Program> programs_;
  std::span<std::byte> unpinned_;  ///< The staging memory, until pinning it has been tried.
  OwnedBuffer pinned_;
  std::optional<os::StdoutCapture> capture_;
  std::deque<Pending> pending_;
  std::optional<Error> failure_;  ///< Of the command that follows the pending ones.
  std::uint64_t last_end_ns_ = 0;
  bool profiling_ = false;
  bool unflushed_ = false;
};

}  // namespace

Result<std::unique_ptr<Backend>> open_backend(const VendorDevice& device,
                                              std::span<std::byte> staging) {
  const std::array<cl_context_properties, 3> properties{
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(device.platform), 0};
  cl_int status = CL_SUCCESS;
  cl_context context = function_of<&Api::clCreateContext>(device.handle)(
      properties.data(), 1, &device.handle, nullptr, nullptr, &status);
  if (context == nullptr || status != CL_SUCCESS) return call_error("clCreateContext", status);
  auto backend = std::make_unique<DriverBackend>(device, OwnedContext(context), staging);
  SUREFOOT_TRY(backend->replace_queue(0));
  return backend;
}

}  // namespace surefoot::driver
