#include "ipc/serve.hpp"

#include <CL/cl.h>

#include <cstdlib>
#include <mutex>
#include <unordered_map>

#include "ipc/channel.hpp"
#include "ipc/protocol.hpp"
#include "ipc/spin.hpp"
#include "platform/child.hpp"
#include "platform/streams.hpp"

namespace surefoot {
namespace {

using namespace std::chrono_literals;

/// Long enough for a program to take one result and send its next command.
constexpr auto shortest_spin = 200us;

std::mutex log_mutex;
std::vector<protocol::LogLine> unsent_log;

void keep_log_line(LogLevel level, std::string_view text) {
  const std::scoped_lock lock(log_mutex);
  unsent_log.push_back({level, std::string(text)});
}

std::vector<protocol::LogLine> take_log_lines() {
  const std::scoped_lock lock(log_mutex);
  return std::exchange(unsent_log, {});
}

class Server {
 public:
  Server(Channel channel, os::SharedFile heap)
      : channel_(std::move(channel)), heap_(std::move(heap)) {}

  /// Serves until something fails.
  Error run(const std::function<Result<std::unique_ptr<DeviceSource>>()>& load) {
    auto source = load();
    SUREFOOT_TRY(source);
    source_ = *std::move(source);
    reply(protocol::Loaded{std::string(protocol::version)});
    auto devices = source_->list();
    SUREFOOT_TRY(devices);
    devices_ = *std::move(devices);
    reply(protocol::Devices{devices_});
    while (true) SUREFOOT_TRY(step());
  }

  void reply(const protocol::Reply& message) {
    append(message);
    flush();
  }

 private:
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

  /// New commands come first, to keep the device fed. With none, it blocks on the oldest pending
  /// command alone, so each completion is reported as it happens.
  Result<void> step() {
    const auto message = channel_.receive();
    SUREFOOT_TRY(message);
    if (!*message) {
      if (pending_ != 0) return report_completions(no_deadline);
      channel_.await(Channel::input, no_deadline, spin_);
      return {};
    }
    auto request = protocol::decode_request(**message);
    if (!request) return Error{Fault::device, CL_OUT_OF_RESOURCES, "a request was damaged"};
    return std::visit([&](auto& kind) { return handle(kind); }, *request);
  }

  Result<void> report_completions(Deadline for_the_oldest) {
    for (Deadline deadline = for_the_oldest; pending_ != 0; deadline = no_waiting) {
      auto completion = backend_->wait(deadline);
      SUREFOOT_TRY(completion);
      if (!*completion) break;
      --pending_;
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
    auto backend = source_->open(open.index, open.settings, channel_.staging());
    if (!backend) return backend.error().during("opening the device");
    backend_ = *std::move(backend);
    spin_ = spin_time(backend_->device(), shortest_spin);
    // No journal stands behind the engine.
    if (backend_->device().shares_host_memory) os::outlast_termination();
    return {};
  }

  Result<void> handle(protocol::Submit& submit) {
    const HostMemory staging = borrowed(channel_.staging().data());
    if (auto* write = std::get_if<Write>(&submit.command)) write->host = staging;
    if (auto* read = std::get_if<Read>(&submit.command)) read->host = staging;
    if (submit.place) {
      auto storage = storage_at(*submit.place);
      SUREFOOT_TRY(storage);
      std::get<Allocate>(submit.command).storage = *std::move(storage);
    }
    backend_->submit(submit.command, submit.timed);
    ++pending_;
    // The host blames a crash on the oldest command that it has not heard of.
    return report_completions(no_waiting);
  }

  Result<void> handle(const protocol::ForgetBlock& forget) {
    blocks_.erase(forget.block);
    return {};
  }

  Result<HostMemory> storage_at(const protocol::HeapPlace& place) {
    HostMemory& block = blocks_[place.block];
    if (!block) {
      auto mapping = heap_.map(place.block, place.block_size, os::Guard::after);
      SUREFOOT_TRY(mapping);
      block = *std::move(mapping);
    }
    return HostMemory(block, block.get() + place.offset);
  }

  Channel channel_;
  os::SharedFile heap_;
  std::unordered_map<std::uint64_t, HostMemory> blocks_;
  std::unique_ptr<DeviceSource> source_;
  std::vector<DeviceInfo> devices_;
  std::unique_ptr<Backend> backend_;
  std::size_t pending_ = 0;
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
    server.reply(server.run(load));
  } catch (const std::bad_alloc&) {
    server.reply(Error{Fault::device, CL_OUT_OF_HOST_MEMORY, "the worker ran out of memory"});
  }
  std::_Exit(1);
}

}  // namespace surefoot
