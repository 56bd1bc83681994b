#include "ipc/serve.hpp"

#include <CL/cl.h>

#include <atomic>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <unordered_map>

#include "ipc/channel.hpp"
#include "ipc/leader_followers.hpp"
#include "ipc/protocol.hpp"
#include "ipc/spin.hpp"
#include "platform/child.hpp"
#include "platform/streams.hpp"

namespace surefoot {
namespace {

using namespace std::chrono_literals;

/// Long enough for a program to take one result and send its next command.
constexpr auto shortest_spin = 200us;

/// Pinning takes milliseconds. Only large transfers win that back, or many.
constexpr std::uint64_t smallest_pinned_transfer = std::uint64_t{256} << 10;
constexpr std::uint64_t most_unpinned_transfers = 200;

/// How many requests are read for other queues' sake while a job waits to start.
constexpr unsigned most_read_ahead = 32;

std::mutex log_mutex;
std::vector<protocol::LogLine> unsent_log;
std::atomic<bool> has_unsent_log = false;

void keep_log_line(LogLevel level, std::string_view text) {
  const std::scoped_lock lock(log_mutex);
  unsent_log.push_back({level, std::string(text)});
  has_unsent_log = true;
}

std::vector<protocol::LogLine> take_log_lines() {
  if (!has_unsent_log) return {};
  const std::scoped_lock lock(log_mutex);
  has_unsent_log = false;
  return std::exchange(unsent_log, {});
}

class Server final : private Doorbell, private Executor, public LeaderFollowers::Service {
 public:
  Server(Channel channel, os::SharedFile heap)
      : channel_(std::move(channel)), heap_(std::move(heap)) {}

  Result<void> greet(const std::function<Result<std::unique_ptr<DeviceSource>>()>& load) {
    auto source = load();
    SUREFOOT_TRY(source);
    source_ = *std::move(source);
    reply(protocol::Loaded{std::string(protocol::version)});
    auto devices = source_->list();
    SUREFOOT_TRY(devices);
    devices_ = *std::move(devices);
    reply(protocol::Devices{devices_});
    return {};
  }

  /// The error is the worker's last word.
  [[noreturn]] void fail(const Error& error) {
    reply(error);
    std::_Exit(1);
  }

  LeaderFollowers::Found lead(Deadline deadline) override {
    const std::scoped_lock lock(serving_);
    if (const auto served = serve_until_job(deadline); !served) fail(served.error());
    if (jobs_.empty()) return {};
    Job job = std::move(jobs_.front());
    jobs_.pop_front();
    channel_.count_begun(job.queue, answered_[job.queue] + 1);
    return {std::move(job.run), !jobs_.empty()};
  }

  void interrupt() override { channel_.interrupt(); }

  void out_of_memory() override {
    interrupt();
    const std::scoped_lock lock(serving_);
    fail({Fault::device, CL_OUT_OF_HOST_MEMORY, "the worker ran out of memory"});
  }

 private:
  struct Job {
    QueueId queue;
    std::function<void()> run;
  };

  struct Block {
    HostMemory mapping;
    std::shared_ptr<void> pin;
  };

  [[nodiscard]] bool has_input() const override { return channel_.has_input(); }
  void sleep_until(Deadline deadline) override { channel_.await(Channel::input, deadline, {}); }
  void ring() override { channel_.interrupt(); }

  void post(QueueId queue, std::function<void()> job) override {
    posts_jobs_ = true;
    jobs_.push_back({queue, std::move(job)});
  }

  void reply(const protocol::Reply& message) {
    append(message);
    flush();
  }

  void append(const protocol::Reply& message) {
    const auto append_one = [&](const protocol::Reply& one) {
      protocol::encode(one, scratch_);
      channel_.append(scratch_);
    };
    for (protocol::LogLine& line : take_log_lines()) append_one(std::move(line));
    append_one(message);
  }

  void flush() {
    while (!channel_.flush()) channel_.await(Channel::room, no_deadline, spin_);
  }

  /// New commands come first, to keep the device fed. With none, it waits for a completion. All
  /// that has completed is reported before a job starts, so that the host knows what a death cut
  /// short.
  Result<void> serve_until_job(Deadline deadline) {
    if (posts_jobs_) SUREFOOT_TRY(report_completions(no_waiting));
    for (unsigned ahead = 0; jobs_.empty() || (!is_alone_ && ++ahead < most_read_ahead);) {
      const auto message = channel_.receive();
      SUREFOOT_TRY(message);
      if (*message) {
        auto request = protocol::decode_request(**message);
        if (!request) return Error{Fault::device, CL_OUT_OF_RESOURCES, "a request was damaged"};
        SUREFOOT_TRY(std::visit([&](auto& kind) { return handle(kind); }, *request));
      } else if (pending_ != 0 && !posts_jobs_) {
        SUREFOOT_TRY(report_completions(no_deadline));
      } else if (!jobs_.empty() || !channel_.await(Channel::input, deadline, spin_)) {
        break;
      }
    }
    return {};
  }

  Result<void> report_completions(Deadline for_the_oldest) {
    for (Deadline deadline = for_the_oldest; pending_ != 0; deadline = no_waiting) {
      auto completion = backend_->wait(deadline);
      SUREFOOT_TRY(completion);
      if (!*completion) break;
      --pending_;
      ++answered_[(*completion)->queue];
      append(std::move(**completion));
    }
    flush();
    return {};
  }

  Result<void> handle(const protocol::Open& open) {
    set_log_level(open.settings.log);
    if (open.index >= devices_.size() ||
        (!open.name.empty() && devices_[open.index].name() != open.name)) {
      return make_error(Fault::device, CL_DEVICE_NOT_AVAILABLE, "the driver no longer lists {}",
                        open.name);
    }
    auto backend = source_->open(open.index, open.settings, *this, *this);
    if (!backend) return backend.error().during("opening the device");
    backend_ = *std::move(backend);
    protocol::Opened opened{backend_->device().answers};
    for (const auto& [query, answer] : devices_[open.index].answers) opened.answers.erase(query);
    append(opened);
    spin_ = spin_time(backend_->device(), shortest_spin);
    // No journal stands behind the engine.
    if (backend_->device().shares_host_memory) os::outlast_termination();
    return {};
  }

  Result<void> handle(protocol::Submit& submit) {
    Command& command = submit.command;
    if (auto* write = std::get_if<Write>(&command)) SUREFOOT_TRY(find_host(*write, submit.place));
    if (auto* read = std::get_if<Read>(&command)) SUREFOOT_TRY(find_host(*read, submit.place));
    if (auto* allocate = std::get_if<Allocate>(&command); allocate != nullptr && submit.place) {
      auto storage = allocate->address != 0
                         ? heap_.map_fixed(allocate->address, submit.place->block_start,
                                           addresses_taken(allocate->size))
                         : memory_at(*submit.place);
      SUREFOOT_TRY(storage);
      allocate->storage = *std::move(storage);
    }
    if (const auto* release = std::get_if<ReleaseProgram>(&command)) {
      const auto [first, last] = slots_.equal_range(release->program);
      for (auto slot = first; slot != last; ++slot) launches_.erase(slot->second);
      slots_.erase(first, last);
    }
    if (const auto* launch = std::get_if<Launch>(&command)) {
      const bool is_new = launches_.insert_or_assign(submit.slot, command).second;
      if (is_new) slots_.emplace(launch->program, submit.slot);
    }
    return start(command, submit.how);
  }

  Result<void> handle(protocol::Relaunch& relaunch) {
    Command& command = launches_.at(relaunch.slot);
    auto& launch = std::get<Launch>(command);
    if (relaunch.grid) launch.grid = *relaunch.grid;
    for (auto& [index, argument] : relaunch.changes) {
      launch.arguments.at(index) = std::move(argument);
    }
    return start(command, relaunch.how);
  }

  Result<void> start(const Command& command, const Submission& how) {
    is_alone_ = how.alone;
    backend_->submit(command, how);
    ++pending_;
    // The host blames a crash on the oldest command that it has not heard of.
    return report_completions(no_waiting);
  }

  Result<void> handle(const protocol::ForgetBlock& forget) {
    blocks_.erase(forget.block);
    return {};
  }

  template <typename Transfer>
  Result<void> find_host(Transfer& transfer, const std::optional<protocol::HeapPlace>& place) {
    if (place) {
      auto memory = memory_at(*place);
      SUREFOOT_TRY(memory);
      transfer.host = *std::move(memory);
      return {};
    }
    if (!staging_pin_ && (transfer.extent.bytes() >= smallest_pinned_transfer ||
                          ++small_transfers_ > most_unpinned_transfers)) {
      staging_pin_ = source_->pin(channel_.staging());
    }
    transfer.host = borrowed(channel_.staging().data());
    return {};
  }

  Result<HostMemory> memory_at(const protocol::HeapPlace& place) {
    Block& block = blocks_[place.block];
    if (!block.mapping) {
      auto mapping = heap_.map(place.block_start, place.block_size, os::Guard::after);
      SUREFOOT_TRY(mapping);
      block.mapping = *std::move(mapping);
      block.pin = source_->pin({block.mapping.get(), place.block_size});
    }
    return HostMemory(block.mapping, block.mapping.get() + place.offset);
  }

  Channel channel_;
  os::SharedFile heap_;
  std::unordered_map<std::uint64_t, Block> blocks_;
  std::unordered_map<std::uint32_t, Command> launches_;  // By slot.
  std::unordered_multimap<ProgramId, std::uint32_t> slots_;
  std::optional<std::shared_ptr<void>> staging_pin_;  // Once pinning it has been tried.
  std::uint64_t small_transfers_ = 0;
  std::unique_ptr<DeviceSource> source_;
  std::vector<DeviceInfo> devices_;
  std::unique_ptr<Backend> backend_;
  std::size_t pending_ = 0;
  PerQueue<std::uint64_t> answered_{};
  std::deque<Job> jobs_;
  bool posts_jobs_ = false;
  bool is_alone_ = true;  // As the last submission said.
  std::mutex serving_;    // Keeps a failing job's last word apart from the leader's replies.
  std::chrono::microseconds spin_ = shortest_spin;
  Bytes scratch_;
};

[[noreturn]] void give_up(const std::string& reason, int status) {
  os::write_stderr(reason + "\n");
  std::_Exit(status);
}

}  // namespace

void serve(const std::function<Result<std::unique_ptr<DeviceSource>>()>& load) {
  if (!os::tie_to_parent())
    give_up("Surefoot starts this program itself. Try `surefoot --help`.", 2);
  auto shared =
      os::SharedFile(os::inherited_descriptor(protocol::channel_file)).map(0, Channel::shared_size);
  if (!shared) give_up(shared.error().message, 1);
  Server server(Channel(*std::move(shared), Channel::Side::worker),
                os::SharedFile(os::inherited_descriptor(protocol::heap_file)));
  set_log_sink(keep_log_line);
  try {
    if (const auto greeted = server.greet(load); !greeted) server.fail(greeted.error());
  } catch (const std::bad_alloc&) {
    server.out_of_memory();
  }
  LeaderFollowers(server).run();
}

}  // namespace surefoot
