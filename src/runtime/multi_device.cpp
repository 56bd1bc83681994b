#include "runtime/multi_device.hpp"

#include <CL/cl.h>

#include <algorithm>
#include <atomic>
#include <thread>
#include <unordered_map>
#include <unordered_set>

#include "recovery/journal/range_set.hpp"
#include "source/stand_in.hpp"

namespace surefoot {
namespace {

using Step = DeviceStreams::Step;

/// A device is asked for its answer only when its buffers grow this far past their most so far.
constexpr std::uint64_t growth_worth_asking = std::uint64_t{1} << 20;
/// Without its facts, a launch takes its inputs away from the other devices, which then wait for
/// it.
constexpr Seconds longest_wait_for_facts{3};

/// A buffer's memory on one device.
struct BufferCopy {
  bool exists = false;
  std::shared_ptr<Step> question;  ///< Whether the device has room for it.
  RangeSet current;                ///< Bytes that nothing has written are current nowhere.
};

struct SharedBuffer {
  Allocate allocate;
  std::vector<BufferCopy> copies;
  HostMemory contents;  ///< Its first ones, until a device needs them.

  [[nodiscard]] std::optional<std::size_t> first_device_with(const auto& property) const {
    const auto found = std::ranges::find_if(copies, property);
    return found == copies.end() ? std::nullopt
                                 : std::optional<std::size_t>(found - copies.begin());
  }
  [[nodiscard]] std::optional<std::size_t> home() const {
    return first_device_with(&BufferCopy::exists);
  }
  [[nodiscard]] std::optional<std::size_t> holder_of(ByteRange range) const {
    return first_device_with([&](const BufferCopy& copy) { return copy.current.contains(range); });
  }
};

struct SharedProgram {
  Build build;
  std::size_t first_device = 0;
  std::vector<std::shared_ptr<Step>> builds;  ///< By device.
  bool is_analysis_begun = false;
  std::shared_ptr<const PendingFacts> facts;
  Deadline facts_due{};
};

struct DeviceMemory {
  std::uint64_t live = 0;
  std::uint64_t granted = 0;
};

std::shared_ptr<Step> ended_step(std::optional<Error> error = {}) {
  auto step = std::make_shared<Step>();
  step->completion.emplace().error = std::move(error);
  return step;
}

class MultiDeviceBackend final : public Backend {
 public:
  MultiDeviceBackend(std::vector<DeviceOpener> devices, Analyser::OpenEngine open_engine,
                     Refusals refusals)
      : streams_(std::move(devices)),
        joint_info_(streams_.info(0)),
        refusals_(refusals),
        memory_(streams_.size()) {
    if (open_engine) analyser_.emplace(std::move(open_engine));
    for (std::size_t device = 0; device < streams_.size(); ++device) {
      if (!streams_.info(device).has_own_memory()) {
        joint_info_.set<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY, CL_TRUE);
      }
    }
  }

  Result<void> open_first() {
    const auto first = streams_.open(0);
    SUREFOOT_TRY(first);
    pinned_ = (*first)->pinned_allocator();
    return {};
  }

  /// The first device's, until one fails.
  [[nodiscard]] const DeviceInfo& device() const override { return *shown_info_; }
  [[nodiscard]] std::shared_ptr<PinnedAllocator> pinned_allocator() const override {
    return pinned_;
  }

  void submit(const Command& command, const Submission& how) override {
    if (failure_) return;
    unplanned_.emplace_back(command, how);
    ++pending_;
    if (const auto started = plan_and_start(); !started) fail(started.error());
  }

  Result<std::optional<Completion>> wait(Deadline deadline) override {
    for (bool is_late = false; !failure_;) {
      if (auto ready = take_ready()) return ready;
      if (is_late) return std::nullopt;
      const auto has_news = advance(pending_ == 0 ? no_waiting : deadline);
      if (!has_news) fail(has_news.error());
      is_late = has_news && !*has_news && (pending_ == 0 || Clock::now() >= deadline);
    }
    if (auto ready = take_ready()) return ready;
    return *failure_;
  }

  [[nodiscard]] const KernelFacts* facts_of(const Launch& launch) const override {
    const auto program = programs_.find(launch.program);
    if (program == programs_.end() || !program->second.facts) return nullptr;
    const ProgramFacts* facts = program->second.facts->get();
    return facts != nullptr ? facts->find(launch.kernel) : nullptr;
  }
  [[nodiscard]] bool has_own_work() const override { return !failure_ && streams_.has_work(); }
  void abandon() override { streams_.abandon(); }

 private:
  void fail(const Error& error) {
    failure_ = error;
    shown_info_ = &streams_.info(streams_.failed_device());
    streams_.abandon();
  }

  Result<bool> advance(Deadline deadline) {
    using namespace std::chrono_literals;
    if (!unplanned_.empty()) deadline = std::min(deadline, Clock::now() + 200us);
    auto has_news = streams_.take_completions(deadline);
    SUREFOOT_TRY(has_news);
    if (!*has_news && !unplanned_.empty() && deadline != no_waiting) {
      std::this_thread::sleep_until(deadline);
    }
    SUREFOOT_TRY(check_late_builds());
    SUREFOOT_TRY(plan_and_start());
    return has_news;
  }

  std::optional<Completion> take_ready() {
    for (const QueueId queue : busy_) {
      auto& steps = steps_[queue];
      if (!steps.front()->completion) continue;
      std::optional<Completion> completion = steps.front()->completion;
      completion->queue = queue;
      steps.pop_front();
      if (steps.empty()) busy_.erase(queue);
      --pending_;
      return completion;
    }
    return std::nullopt;
  }

  Result<void> plan_and_start() {
    for (; !unplanned_.empty(); unplanned_.pop_front()) {
      const auto& [command, how] = unplanned_.front();
      auto step = plan(command, how);
      if (!step) break;
      steps_[how.queue].push_back(std::move(step));
      busy_.insert(how.queue);
    }
    return streams_.start_steps();
  }

  /// The step whose end is the command's. Null if it cannot be planned yet.
  std::shared_ptr<Step> plan(const Command& command, const Submission& how) {
    const std::size_t device = how.device.value_or(0);
    if (const auto* allocate = std::get_if<Allocate>(&command)) {
      buffers_[allocate->buffer] = {*allocate, std::vector<BufferCopy>(streams_.size())};
      return ended_step();
    }
    if (const auto* reserve = std::get_if<Reserve>(&command)) {
      reserved_.insert(reserve->buffer);
      return streams_.add(0, command, how);
    }
    if (const auto* free = std::get_if<Free>(&command)) {
      auto freed = buffers_.extract(free->buffer);
      for (std::size_t one = 0; freed && one < streams_.size(); ++one) release(freed.mapped(), one);
      if (reserved_.erase(free->buffer) != 0 && (!freed || !freed.mapped().copies[0].exists)) {
        streams_.add(0, command, {});
      }
      return ended_step();
    }
    if (const auto* build = std::get_if<Build>(&command)) {
      SharedProgram& program = programs_[build->program] = {*build, device};
      program.builds.resize(streams_.size());
      return program.builds[device] = streams_.add(device, command, how);
    }
    if (const auto* released = std::get_if<ReleaseProgram>(&command)) {
      const auto program = programs_.extract(released->program);
      for (std::size_t one = 0; program && one < streams_.size(); ++one) {
        if (const auto& built = program.mapped().builds[one]) streams_.add(one, command, {}, built);
      }
      return ended_step();
    }
    if (const auto* query = std::get_if<Query>(&command)) {
      return streams_.add(programs_.at(query->launch.program).first_device, command, how);
    }
    if (const auto* launch = std::get_if<Launch>(&command))
      return plan_launch(*launch, command, how);
    return plan_transfer(command, how);
  }

  std::shared_ptr<Step> plan_launch(const Launch& launch, const Command& command,
                                    const Submission& how) {
    const std::size_t device = how.device.value_or(0);
    SharedProgram& program = programs_.at(launch.program);
    auto& build = program.builds[device];
    if (!build) {
      build = streams_.add(device, program.build, {.queue = QueueId::build});
      late_builds_.push_back(build);
    }
    const bool is_shared = streams_.open_count() > 1;
    if (is_shared && awaits_facts(program)) return nullptr;
    accesses(command, is_shared ? facts_of(launch) : nullptr, accesses_);
    return with_buffers_on(device, how, [&] {
      if (!launch.reachable ||
          (!accesses_.empty() && accesses_.back().parameter == launch.arguments.size())) {
        return streams_.add(device, command, how, build);
      }
      // The device must not hear of buffers that it has not been given.
      Launch confined = launch;
      confined.reachable = nullptr;
      return streams_.add(device, std::move(confined), how, build);
    });
  }

  std::shared_ptr<Step> plan_transfer(const Command& command, const Submission& how) {
    accesses(command, nullptr, accesses_);
    if (accesses_.empty()) return streams_.add(0, command, how);
    const Access last = accesses_.back();
    SharedBuffer& buffer = buffers_.at(last.buffer);
    // Which device must have room is known only at the first use.
    if (how.refusable && std::holds_alternative<Read>(command)) return ended_step();
    if (!how.device && keep_on_host(command, buffer)) return ended_step();

    // A transfer means the same anywhere, so it goes to its data.
    std::size_t device = how.device.value_or(buffer.home().value_or(0));
    if (!last.writes() && !buffer.copies[device].current.contains(last.range)) {
      device = buffer.holder_of(last.range).value_or(device);
    }
    const auto* copy = std::get_if<Copy>(&command);
    if (copy != nullptr && !buffer.copies[device].exists) device = buffer.home().value_or(device);
    if (copy != nullptr && !buffers_.at(copy->source).copies[device].exists) {
      if (const auto holder = buffers_.at(copy->source).holder_of(accesses_[0].range)) {
        accesses_ = {last};
        return with_buffers_on(device, how, [&] {
          return streams_.move({*holder, copy->source, copy->in_source},
                               {device, copy->target, copy->in_target}, copy->extent, how);
        });
      }
    }
    return with_buffers_on(device, how, [&] { return streams_.add(device, command, how); });
  }

  /// Spares the first device the contents of buffers that only others will use.
  bool keep_on_host(const Command& command, SharedBuffer& buffer) {
    const auto* write = std::get_if<Write>(&command);
    if (write == nullptr || write->extent.bytes() != buffer.allocate.size || buffer.home() ||
        streams_.is_in_transfer(*host_access(command))) {
      return false;
    }
    auto memory = allocate_host_memory(buffer.allocate.size);
    if (!memory) return false;
    copy_box(memory->get(), write->in_buffer, write->host.get(), write->in_host, write->extent);
    buffer.contents = *std::move(memory);
    return true;
  }

  /// Brings a device what `accesses_` need, and then has `add_step` use it.
  std::shared_ptr<Step> with_buffers_on(std::size_t device, const Submission& how,
                                        const auto& add_step) {
    for (const Access& access : accesses_) {
      const auto has_room = make_room(buffers_.at(access.buffer), device);
      if (!has_room) return ended_step(has_room.error());
      if (!*has_room) return nullptr;
    }
    for (const Access& access : accesses_) bring(access, device, how.queue);
    for (const Access& access : accesses_) {
      if (!access.writes()) continue;
      auto& copies = buffers_.at(access.buffer).copies;
      for (BufferCopy& copy : copies) {
        &copy == &copies[device] ? copy.current.add(access.range)
                                 : copy.current.remove(access.range);
      }
    }
    return add_step();
  }

  /// False until the device has answered. The error is its refusal.
  Result<bool> make_room(SharedBuffer& buffer, std::size_t device) {
    BufferCopy& copy = buffer.copies[device];
    DeviceMemory& memory = memory_[device];
    const Allocate& allocate = buffer.allocate;
    if (!copy.exists) {
      copy.exists = true;
      memory.live += allocate.size;
      const bool asks =
          refusals_ == Refusals::returned && memory.live > memory.granted + growth_worth_asking;
      auto step = streams_.add(device, allocate, {.refusable = asks});
      if (asks) copy.question = std::move(step);
    }
    if (!copy.question) return true;
    if (!copy.question->completion) return false;
    const std::shared_ptr<Step> answered = std::exchange(copy.question, nullptr);
    const bool is_allocation = std::holds_alternative<Allocate>(answered->command);
    if (const auto& refusal = answered->completion->error) {
      if (!is_allocation) streams_.add(device, Free{allocate.buffer}, {});
      copy.exists = false;
      memory = {memory.live - allocate.size, 0};
      return *refusal;
    }
    memory.granted = memory.live;
    if (!is_allocation || allocate.size < growth_worth_asking) return true;
    // Some drivers find room only at a buffer's first use.
    const std::uint64_t least = allocate.image ? allocate.image->format.pixel_size() : 1;
    auto first = allocate_host_memory(least);
    SUREFOOT_TRY(first);
    copy.question =
        streams_.add(device, Read{allocate.buffer, {}, {least}, *first}, {.refusable = true});
    return false;
  }

  void release(SharedBuffer& buffer, std::size_t device) {
    if (!buffer.copies[device].exists) return;
    memory_[device].live -= buffer.allocate.size;
    streams_.add(device, Free{buffer.allocate.buffer}, {});
  }

  void bring(const Access& access, std::size_t device, QueueId queue) {
    SharedBuffer& buffer = buffers_.at(access.buffer);
    RangeSet& current = buffer.copies[device].current;
    if (const HostMemory contents = std::exchange(buffer.contents, nullptr)) {
      const Extent whole{buffer.allocate.size};
      streams_.add(device, Write{access.buffer, {}, whole, contents}, {.queue = queue});
      current.add({0, whole.width});
    }
    if (access.mode == AccessMode::overwrite || current.contains(access.range)) return;
    for (std::size_t other = 0; other < streams_.size(); ++other) {
      RangeSet missing;
      for (const ByteRange held : buffer.copies[other].current.within(access.range))
        missing.add(held);
      for (const ByteRange here : current.within(access.range)) missing.remove(here);
      for (const ByteRange range : missing.ranges()) {
        const Layout layout = packed({range.size()}, range.begin);
        streams_.move({other, access.buffer, layout}, {device, access.buffer, layout},
                      {range.size()}, {.queue = queue});
        current.add(range);
      }
    }
  }

  bool awaits_facts(SharedProgram& program) {
    if (analyser_ && !std::exchange(program.is_analysis_begun, true)) {
      const DeviceInfo& first = streams_.info(program.first_device);
      DriverMacros macros;
      macros.learn(*program.builds[program.first_device]->completion->build);
      if (macros.unknown_in(first, *program.build.source)) return false;
      program.facts = analyser_->request(as_written_for(first, macros, *program.build.source));
      program.facts_due = deadline_in(longest_wait_for_facts);
    }
    return program.facts && program.facts->get() == nullptr && Clock::now() < program.facts_due;
  }

  /// A program that has built on one device is taken to build on those of its kind.
  Result<void> check_late_builds() {
    for (const auto& step : late_builds_) {
      if (!step->completion || step->completion->build->status == CL_SUCCESS) continue;
      return make_error(Fault::device, CL_INVALID_PROGRAM_EXECUTABLE,
                        "building a program that has built on another device of its kind: {}",
                        step->completion->build->log);
    }
    std::erase_if(late_builds_, [](const auto& step) { return step->completion.has_value(); });
    return {};
  }

  DeviceStreams streams_;
  DeviceInfo joint_info_;
  std::atomic<const DeviceInfo*> shown_info_ = &joint_info_;
  std::shared_ptr<PinnedAllocator> pinned_;
  std::optional<Analyser> analyser_;
  Refusals refusals_;

  std::unordered_map<BufferId, SharedBuffer> buffers_;
  std::unordered_set<BufferId> reserved_;  // On the first device.
  std::unordered_map<ProgramId, SharedProgram> programs_;
  std::vector<DeviceMemory> memory_;
  std::vector<std::shared_ptr<const Step>> late_builds_;

  std::deque<std::pair<Command, Submission>> unplanned_;
  PerQueue<std::deque<std::shared_ptr<Step>>> steps_;  // Of the caller's commands.
  QueueSet busy_;
  std::size_t pending_ = 0;
  std::optional<Error> failure_;
  std::vector<Access> accesses_;
};

}  // namespace

Result<std::unique_ptr<Backend>> join_devices(std::vector<DeviceOpener> devices,
                                              Analyser::OpenEngine open_engine, Refusals refusals) {
  auto backend =
      std::make_unique<MultiDeviceBackend>(std::move(devices), std::move(open_engine), refusals);
  SUREFOOT_TRY(backend->open_first());
  return backend;
}

}  // namespace surefoot
