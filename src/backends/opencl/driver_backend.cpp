#include "backends/opencl/driver_backend.hpp"

#include <unordered_map>

#include "backends/opencl/buffers.hpp"
#include "backends/opencl/opencl.hpp"
#include "backends/opencl/program.hpp"
#include "backends/opencl/tracker.hpp"
#include "backends/opencl/transfers.hpp"
#include "platform/capture.hpp"
#include "support/log.hpp"

namespace surefoot::driver {
namespace {

constexpr std::size_t most_printed = std::size_t{16} << 20;
/// Pinning takes milliseconds. Only large transfers win that back, or many.
constexpr std::uint64_t smallest_pinned_transfer = std::uint64_t{256} << 10;
constexpr std::uint64_t most_unpinned_transfers = 200;

/// Only an event is sure to tell of a command's failure, or of how long it alone has run. NVIDIA's
/// driver fails clFinish too, and there an event adds a third to the cost of a launch.
Events events_for(const DeviceInfo& device, const Settings& settings) {
  return device.platform_vendor.starts_with("NVIDIA") && !settings.timeout ? Events::sparingly
                                                                           : Events::always;
}

class DriverBackend : public Backend {
 public:
  DriverBackend(VendorDevice device, OwnedContext context, std::span<std::byte> staging,
                Events events)
      : device_(std::move(device)),
        context_(std::move(context)),
        buffers_(context_.get()),
        unpinned_(staging),
        tracker_(events) {}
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
    if (const auto started = start(command, timed); !started) failure_ = started.error();
  }

  Result<std::optional<Completion>> wait(Deadline deadline) override {
    if (tracker_.is_empty()) {
      if (failure_) return end_stream(*failure_);
      return std::optional<Completion>();
    }
    auto completion = tracker_.next(queue_.get(), deadline);
    if (!completion) return end_stream(completion.error());
    return completion;
  }

 private:
  cl_int finish() { return queue_ ? call<&Api::clFinish>(queue_.get()) : CL_SUCCESS; }

  Error end_stream(Error error) {
    finish();  // Later transfers may still be using host memory.
    tracker_.forget_all();
    failure_ = error;
    return error;
  }

  Result<void> start(const Command& command, Timed timed) {
    if (timed == Timed::yes && !profiling_) SUREFOOT_TRY(replace_queue(CL_QUEUE_PROFILING_ENABLE));
    auto pending = tracker_.prepare(queue_.get(), command, timed);
    SUREFOOT_TRY(pending);
    SUREFOOT_TRY(std::visit([&](const auto& which) { return start(which, *pending); }, command));
    tracker_.add(*std::move(pending));
    return {};
  }

  Result<void> start(const Build& build, Pending& pending) {
    SUREFOOT_TRY(tracker_.flush(queue_.get()));  // The device works on while the compiler does.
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
      if (transfer.extent.bytes() >= smallest_pinned_transfer ||
          ++small_transfers_ > most_unpinned_transfers) {
        pin_staging();
      }
    }
    return enqueue(queue_.get(), buffers_, transfer, pending.event);
  }

  Result<void> start(const Launch& launch, Pending& pending) {
    Program& program = programs_.at(launch.program);
    const auto enqueue = [&] {
      return program.enqueue(queue_.get(), buffers_, launch,
                             pending.is_running ? nullptr : &pending.event);
    };
    if (!program.may_print(launch.kernel)) return enqueue();

    // Drivers print to the process's stdout. What arrives there while this launch runs alone is
    // its.
    if (!capture_) {
      auto capture = os::StdoutCapture::create();
      SUREFOOT_TRY(capture);
      capture_ = *std::move(capture);
    }
    if (!tracker_.is_empty()) SUREFOOT_TRY(check("clFinish", finish()));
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
  std::uint64_t small_transfers_ = 0;
  std::optional<os::StdoutCapture> capture_;
  Tracker tracker_;
  std::optional<Error> failure_;  ///< Of the command that follows the pending ones.
  bool profiling_ = false;
};

}  // namespace

Result<std::unique_ptr<Backend>> open_backend(const VendorDevice& device, const Settings& settings,
                                              std::span<std::byte> staging) {
  const std::array<cl_context_properties, 3> properties{
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(device.platform), 0};
  cl_int status = CL_SUCCESS;
  cl_context context = function_of<&Api::clCreateContext>(device.handle)(
      properties.data(), 1, &device.handle, nullptr, nullptr, &status);
  if (context == nullptr || status != CL_SUCCESS) return call_error("clCreateContext", status);
  auto backend = std::make_unique<DriverBackend>(device, OwnedContext(context), staging,
                                                 events_for(device.info, settings));
  SUREFOOT_TRY(backend->replace_queue(0));
  return backend;
}

}  // namespace surefoot::driver
