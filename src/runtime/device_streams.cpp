#include "runtime/device_streams.hpp"

#include <algorithm>

namespace surefoot {
namespace {

/// One piece of a move goes up while the next comes down. Every size of pixel divides this.
constexpr std::uint64_t largest_piece = std::uint64_t{12} << 20;
/// A device that runs ahead of another must not fill the host's memory.
constexpr std::uint64_t most_on_the_way = 8 * largest_piece;

bool conflict(const Access& one, const Access& other) {
  return one.range.overlaps(other.range) && (one.writes() || other.writes());
}

}  // namespace

DeviceStreams::DeviceStreams(std::vector<DeviceOpener> devices) {
  for (DeviceOpener& device : devices) streams_.emplace_back().opener = std::move(device);
}

const DeviceInfo& DeviceStreams::info(std::size_t device) const {
  return streams_[device].opener.device;
}

Result<Backend*> DeviceStreams::open(std::size_t device) {
  Stream& stream = streams_[device];
  if (!stream.backend) {
    auto backend = stream.opener.open();
    SUREFOOT_TRY(backend);
    stream.backend = *std::move(backend);
  }
  return stream.backend.get();
}

std::size_t DeviceStreams::open_count() const {
  return std::ranges::count_if(
      streams_, [](const Stream& stream) { return stream.backend || !stream.waiting.empty(); });
}

std::shared_ptr<DeviceStreams::Step> DeviceStreams::append(std::size_t device, Command command,
                                                           Submission how) {
  auto step = std::make_shared<Step>();
  step->command = std::move(command);
  step->how = std::move(how);
  step->how.device.reset();
  step->how.facts = nullptr;
  return streams_[device].waiting.emplace_back(std::move(step));
}

std::shared_ptr<DeviceStreams::Step> DeviceStreams::add(std::size_t device, Command command,
                                                        Submission how,
                                                        std::shared_ptr<const Step> after) {
  auto step = append(device, std::move(command), std::move(how));
  if (after && !after->completion) step->after_.push_back(std::move(after));
  const auto host = host_access(step->command);
  if (!host) return step;
  for (std::size_t other = 0; other < streams_.size(); ++other) {
    if (other == device) continue;
    // Only the latest of each queue need be waited for.
    QueueSet followed;
    const auto& uses = streams_[other].host_uses;
    for (auto use = uses.rbegin(); use != uses.rend(); ++use) {
      if (!conflict(use->access, *host) || followed.contains(use->step->how.queue)) continue;
      followed.insert(use->step->how.queue);
      step->after_.push_back(use->step);
    }
  }
  streams_[device].host_uses.push_back({*host, step});
  return step;
}

std::shared_ptr<DeviceStreams::Step> DeviceStreams::move(const Place& from, const Place& to,
                                                         const Extent& extent,
                                                         const Submission& how) {
  std::shared_ptr<Step> write;
  for (std::uint64_t done = 0; done < extent.bytes(); done += write->moved_bytes_) {
    const Piece piece = next_piece(extent, done, largest_piece);
    const Layout in_host = packed(piece.extent);
    const auto read =
        append(from.device, Read{from.buffer, piece.within(from.layout), piece.extent, {}, in_host},
               {.queue = how.queue});
    write = append(to.device, Write{to.buffer, piece.within(to.layout), piece.extent, {}, in_host},
                   {.queue = how.queue, .timed = how.timed});
    read->upload_ = write;
    write->after_.push_back(read);
    write->moved_bytes_ = piece.extent.bytes();
    moves_.push_back(write);
  }
  return write;
}

bool DeviceStreams::is_in_transfer(const Access& host) const {
  return std::ranges::any_of(streams_, [&](const Stream& stream) {
    return std::ranges::any_of(stream.host_uses, [&](const HostUse& use) {
      return conflict(use.access, host) && !use.step->completion;
    });
  });
}

/// The oldest move always may: the room that later ones hold may come free only after it.
bool DeviceStreams::may_start(const Step& step) const {
  if (step.upload_ && bytes_on_the_way_ >= most_on_the_way && step.upload_ != moves_.front()) {
    return false;
  }
  return std::ranges::all_of(step.after_,
                             [](const auto& earlier) { return earlier->completion.has_value(); });
}

Result<void> DeviceStreams::start(std::size_t device, const std::shared_ptr<Step>& step) {
  current_ = device;
  const auto backend = open(device);
  SUREFOOT_TRY(backend);
  step->after_.clear();
  if (const auto upload = std::exchange(step->upload_, nullptr)) {
    const auto memory = allocate_host_memory(upload->moved_bytes_);
    SUREFOOT_TRY(memory);
    std::get<Read>(step->command).host = std::get<Write>(upload->command).host = *memory;
    bytes_on_the_way_ += upload->moved_bytes_;
  }
  Stream& stream = streams_[device];
  stream.started[step->how.queue].push_back(step);
  ++stream.started_count;
  (*backend)->submit(step->command, step->how);
  return {};
}

Result<void> DeviceStreams::start_steps() {
  for (std::size_t device = 0; device < streams_.size(); ++device) {
    auto& waiting = streams_[device].waiting;
    for (; !waiting.empty() && may_start(*waiting.front()); waiting.pop_front()) {
      SUREFOOT_TRY(start(device, waiting.front()));
    }
  }
  return {};
}

Result<bool> DeviceStreams::take_from(std::size_t device, Deadline deadline) {
  Stream& stream = streams_[device];
  if (!stream.is_active()) return false;
  current_ = device;
  auto next = stream.backend->wait(deadline);
  SUREFOOT_TRY(next);
  if (!*next) return false;
  auto& started = stream.started[(*next)->queue];
  const std::shared_ptr<Step> step = std::move(started.front());
  started.pop_front();
  --stream.started_count;
  if ((*next)->error && !step->how.refusable) return *(*next)->error;
  step->completion = *std::move(next);
  if (auto* read = std::get_if<Read>(&step->command)) read->host = nullptr;
  if (auto* write = std::get_if<Write>(&step->command)) write->host = nullptr;
  bytes_on_the_way_ -= step->moved_bytes_;
  while (!moves_.empty() && moves_.front()->completion) moves_.pop_front();
  while (!stream.host_uses.empty() && stream.host_uses.front().step->completion) {
    stream.host_uses.pop_front();
  }
  last_news_ = Clock::now();
  return true;
}

Result<bool> DeviceStreams::take_completions(Deadline deadline) {
  using namespace std::chrono_literals;
  const auto take_from_each = [&](const auto& until) -> Result<bool> {
    bool has_news = false;
    for (std::size_t device = 0; device < streams_.size(); ++device) {
      const auto taken = take_from(device, has_news ? no_waiting : until());
      SUREFOOT_TRY(taken);
      has_news = has_news || *taken;
    }
    return has_news;
  };
  if (std::ranges::count_if(streams_, &Stream::is_active) <= 1) {
    return take_from_each([&] { return deadline; });
  }
  // One thread cannot sleep on two workers, so they take turns, longer as the wait grows.
  auto taken = take_from_each([] { return no_waiting; });
  if (!taken || *taken || deadline == no_waiting) return taken;
  const auto turn = std::clamp<Clock::duration>((Clock::now() - last_news_) / 32, 20us, 1ms);
  return take_from_each([&] { return std::min(deadline, Clock::now() + turn); });
}

bool DeviceStreams::has_work() const {
  return std::ranges::any_of(
      streams_, [](const Stream& stream) { return stream.is_active() || !stream.waiting.empty(); });
}

void DeviceStreams::abandon() {
  for (Stream& stream : streams_) {
    if (stream.backend) stream.backend->abandon();
  }
}

}  // namespace surefoot
