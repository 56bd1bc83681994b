#include "runtime/coherence.hpp"

#include <algorithm>

#include "runtime/buffer.hpp"
#include "runtime/host_pointer.hpp"

namespace surefoot {

struct CoherentBackend::Binding {
  [[nodiscard]] ByteRange addresses_of(ByteRange range) const {
    return {addresses.begin + range.begin, addresses.begin + range.end};
  }
  /// Whether the device may have changes there that the host lacks.
  [[nodiscard]] bool is_ahead(ByteRange range) const {
    return unfetched.overlaps(range) || arriving.overlaps(range);
  }
  [[nodiscard]] bool is_at_rest() const { return merged == writes && uploads == 0; }

  BufferId buffer;
  ByteRange addresses;
  bool kernels_may_write;
  HostMemory fetched;  ///< The buffer's mirror, which on the engine is the buffer.
  HostPointer host;

  bool is_used = false;
  bool is_aliased = false;  ///< Another buffer has lain over the same memory.
  bool may_be_in_transfer = true;
  std::size_t uploads = 0;

  RangeSet unfetched;
  RangeSet arriving;
  ByteRange being_mapped;
  /// Counts of the commands that may write to it: all so far, as of the start of the last fetch, of
  /// the last that ended, and of the last that failed.
  std::uint64_t writes = 0;
  std::uint64_t asked = 0;
  std::uint64_t merged = 0;
  std::uint64_t lost = 0;
  Error loss;
  Deadline unfetched_since{};
  QueueId last_queue{};
};

namespace {

/// Whether a transfer is between a buffer and the very memory that stands for it, as a map is.
template <typename Transfer>
bool is_onto_itself(const Command& command, std::uint64_t address) {
  const auto* transfer = std::get_if<Transfer>(&command);
  if (transfer == nullptr) return false;
  Layout in_buffer = transfer->in_host;
  in_buffer.offset += reinterpret_cast<std::uintptr_t>(transfer->host.get()) - address;
  return in_buffer == transfer->in_buffer;
}

/// While nobody waits, a fetch is put off until the program pauses for as long as one takes, so
/// that a run of launches needs few. Programs that poll still see progress.
bool is_fetch_due(std::uint64_t bytes, Deadline wanted_since, Deadline last_submit) {
  constexpr double bytes_per_second = 10e9;
  const Seconds cost(50e-6 + static_cast<double>(bytes) / bytes_per_second);
  const Deadline now = Clock::now();
  return now - last_submit > cost || now - wanted_since > 20 * cost;
}

/// Only small ranges are joined. The journal keeps samples of a large Read, and can compare those
/// only if they are of one type.
std::vector<ByteRange> ranges_to_fetch(const RangeSet& unfetched) {
  std::vector<ByteRange> joined;
  for (const ByteRange range : unfetched.ranges()) {
    if (!joined.empty() && range.end - joined.back().begin <= 4 * cheaper_than_a_transfer) {
      joined.back().end = range.end;
    } else {
      joined.push_back(range);
    }
  }
  return joined;
}

}  // namespace

CoherentBackend::CoherentBackend(std::unique_ptr<Backend> inner)
    : BackendDecorator(std::move(inner)) {}

CoherentBackend::~CoherentBackend() = default;

Result<void> CoherentBackend::bind(Buffer& buffer, void* host, bool kernels_may_write) {
  auto fetched = buffer.mirror();
  SUREFOOT_TRY(fetched);
  auto twin = allocate_host_memory(buffer.size());
  SUREFOOT_TRY(twin);
  const auto address = reinterpret_cast<std::uintptr_t>(host);
  std::unique_ptr<Binding> binding(
      new Binding{buffer.id(),
                  {address, address + buffer.size()},
                  kernels_may_write,
                  *std::move(fetched),
                  {{static_cast<std::byte*>(host), buffer.size()}, *std::move(twin), watch_}});
  const std::scoped_lock lock(mutex_);
  new_bindings_.push_back(std::move(binding));
  has_new_bindings_ = true;
  return {};
}

template <typename Visit>
void CoherentBackend::for_each_binding_at(ByteRange addresses, const Visit& visit) {
  const std::uint64_t lowest = addresses.begin - std::min(addresses.begin, largest_binding_);
  for (auto at = by_address_.lower_bound(lowest);
       at != by_address_.end() && at->first < addresses.end; ++at) {
    if (at->second->addresses.overlaps(addresses)) visit(*at->second);
  }
}

void CoherentBackend::adopt_new_bindings() {
  const std::scoped_lock lock(mutex_);
  has_new_bindings_ = false;
  for (auto& binding : std::exchange(new_bindings_, {})) {
    for_each_binding_at(binding->addresses,
                        [&](Binding& other) { other.is_aliased = binding->is_aliased = true; });
    largest_binding_ = std::max(largest_binding_, binding->addresses.size());
    by_address_.emplace(binding->addresses.begin, binding.get());
    const BufferId buffer = binding->buffer;
    bindings_[buffer] = std::move(binding);
  }
}

/// A buffer is freed only after its commands have been reported, so nothing points to its binding.
void CoherentBackend::forget(BufferId buffer) {
  const auto node = bindings_.extract(buffer);
  if (!node) return;
  auto at = by_address_.lower_bound(node.mapped()->addresses.begin);
  while (at->second != node.mapped().get()) ++at;
  by_address_.erase(at);
  if (bindings_.empty()) largest_binding_ = 0;
}

void CoherentBackend::submit(const Command& command, const Submission& how) {
  if (has_new_bindings_) adopt_new_bindings();
  const bool may_go = stalled_.empty() || how.queue == QueueId::build;
  if (!may_go || !try_to_start(command, how)) {
    stalled_.emplace_back(command, how).second.facts = nullptr;
  }
  if (!bindings_.empty()) last_submit_ = Clock::now();
}

bool CoherentBackend::try_to_start(const Command& command, const Submission& how) {
  find_uses(command, how);
  ByteRange addresses = host_access(command).value_or(Access()).range;
  // Once data is lost, only the backend inside knows whether a transfer can succeed.
  Use* const first = uses_.empty() || uses_[0].binding->lost != 0 ? nullptr : uses_.data();
  const bool maps = first && is_onto_itself<Read>(command, first->binding->addresses.begin);
  const bool unmaps = first && is_onto_itself<Write>(command, first->binding->addresses.begin);
  if (maps || unmaps) addresses = {};
  if (unmaps) first->binding->host.suspect(first->range);

  const auto must_wait = [&](const Use& use) {
    Binding& binding = *use.binding;
    return awaits_transfer(binding) ||
           (binding.is_aliased && awaits_fetch(binding.addresses_of(use.range), &binding));
  };
  if (awaits_fetch(addresses, nullptr) || std::ranges::any_of(uses_, must_wait) ||
      !find_host_changes()) {
    return false;
  }
  upload_host_changes(how);
  for_each_binding_at(addresses, [](Binding& binding) { binding.may_be_in_transfer = true; });

  Pending& pending = pending_[how.queue].emplace_back();
  pending.addresses = addresses;
  busy_.insert(how.queue);
  for (const Use& use : uses_) {
    Binding& binding = *use.binding;
    // Drivers let a kernel write to a read-only buffer, so a map looks whether one has.
    if (maps ? !binding.kernels_may_write : use.writes && !unmaps) {
      if (binding.unfetched.empty()) binding.unfetched_since = Clock::now();
      binding.unfetched.add(use.range);
      binding.last_queue = how.queue;
      ++binding.writes;
    } else if (!maps || !binding.is_ahead(use.range)) {
      continue;
    }
    pending.needs.emplace_back(&binding, binding.writes);
    if (maps && std::get<Read>(command).extent.is_one_row()) binding.being_mapped = use.range;
  }
  if (maps || unmaps) {
    sent_[how.queue].push_back({Sent::Kind::skipped, &pending});
    end_skipped(how.queue);
  } else {
    send(command, how, {Sent::Kind::passed, &pending});
  }
  if (const auto* free = std::get_if<Free>(&command)) forget(free->buffer);
  return true;
}

void CoherentBackend::find_uses(const Command& command, const Submission& how) {
  uses_.clear();
  // A Read that may be refused asks whether the device has room, and must be the first to ask.
  if (bindings_.empty() || (how.refusable && std::holds_alternative<Read>(command))) return;
  const auto* launch = std::get_if<Launch>(&command);
  const bool is_launch = launch != nullptr;
  accesses(command, is_launch && how.facts == nullptr ? facts_of(*launch) : how.facts, accesses_);
  for (const Access& access : accesses_) {
    const auto found = bindings_.find(access.buffer);
    if (found == bindings_.end() || access.mode == AccessMode::lifetime) continue;
    Binding& binding = *found->second;
    uses_.push_back(
        {&binding, access.range, access.writes() && (!is_launch || binding.kernels_may_write)});
  }
}

bool CoherentBackend::awaits_fetch(ByteRange addresses, const Binding* except) {
  bool awaits = false;
  for_each_binding_at(addresses, [&](const Binding& binding) {
    const std::uint64_t base = binding.addresses.begin;
    const ByteRange range{std::max(addresses.begin, base) - base, addresses.end - base};
    awaits = awaits || (&binding != except && binding.is_ahead(range));
  });
  return awaits;
}

/// Whether a pending transfer of another buffer's has this one's memory as its host memory.
bool CoherentBackend::awaits_transfer(Binding& binding) {
  if (!binding.may_be_in_transfer) return false;
  const auto touches = [&](const Pending& one) {
    return one.addresses.overlaps(binding.addresses);
  };
  for (const QueueId queue : busy_) {
    if (std::ranges::any_of(pending_[queue], touches)) return true;
  }
  binding.may_be_in_transfer = false;
  return false;
}

/// False if they cannot be sent yet. They come in whole blocks, which would undo what the device
/// has changed beside them, and from the twin, which an earlier upload may still be reading.
bool CoherentBackend::find_host_changes() {
  for (Use& use : uses_) {
    Binding& binding = *use.binding;
    use.host_changes = binding.host.changes(use.range);
    const auto clashes = [&](ByteRange change) {
      return binding.uploads != 0 || binding.is_ahead(change);
    };
    if (std::ranges::any_of(use.host_changes, clashes)) {
      stalled_on_ = &binding;
      return false;
    }
  }
  return true;
}

void CoherentBackend::upload_host_changes(const Submission& how) {
  if (uses_.empty()) return;
  const Submission own{.queue = how.queue, .alone = how.alone, .device = how.device};
  // Uses may overlap, so every twin is complete before any is read.
  for (const Use& use : uses_) {
    for (const ByteRange change : use.host_changes) use.binding->host.accept(change);
  }
  for (const Use& use : uses_) {
    Binding& binding = *use.binding;
    const auto upload = [&](const Command& command) {
      ++binding.uploads;
      send(command, own, {Sent::Kind::upload, nullptr, &binding});
    };
    const std::uint64_t size = binding.addresses.size();
    // Storage that the host shares with the engine may be a released buffer's, as it was left.
    const bool holds_zeros = !device().shares_host_memory && device().starts_as_zeros(size);
    if (!std::exchange(binding.is_used, true) && !holds_zeros) {
      upload(Fill{binding.buffer, 0, size, Bytes(size % 4 == 0 ? 4 : 1)});  // As the twin is.
    }
    for (const ByteRange change : use.host_changes) {
      const Layout place = packed({change.size()}, change.begin);
      upload(Write{binding.buffer, place, {change.size()}, binding.host.twin(), place});
    }
  }
}

void CoherentBackend::send(const Command& command, const Submission& how, const Sent& sent) {
  sent_[how.queue].push_back(sent);
  inner_->submit(command, how);
}

void CoherentBackend::end_skipped(QueueId queue) {
  auto& sent = sent_[queue];
  for (; !sent.empty() && sent.front().kind == Sent::Kind::skipped; sent.pop_front()) {
    sent.front().pending->completion.emplace().queue = queue;
  }
}

Result<std::optional<Completion>> CoherentBackend::wait(Deadline deadline) {
  while (true) {
    start_stalled();
    if (auto ready = take_ready(deadline != no_waiting)) return ready;
    auto next = inner_->wait(deadline);
    if (!next || !*next) return next;
    SUREFOOT_TRY(take(std::move(**next)));
  }
}

void CoherentBackend::start_stalled() {
  while (!stalled_.empty() && (stalled_on_ == nullptr || stalled_on_->is_at_rest())) {
    stalled_on_ = nullptr;
    if (!try_to_start(stalled_.front().first, stalled_.front().second)) return;
    stalled_.pop_front();
  }
}

/// Also starts the fetches that ended commands are waiting for.
std::optional<Completion> CoherentBackend::take_ready(bool is_awaited) {
  for (const QueueId queue : busy_) {
    Pending& oldest = pending_[queue].front();
    if (!oldest.completion) continue;
    bool is_ready = true;
    for (const auto& [binding, writes] : oldest.needs) {
      if (writes <= binding->lost && !oldest.completion->error) {
        oldest.completion->error = binding->loss;
      }
      if (writes <= binding->merged) continue;
      is_ready = false;
      // A fetch changes the twin, which an upload to a slower device may have yet to read.
      if (binding->arriving.empty() && binding->uploads == 0 &&
          (is_awaited || !stalled_.empty() ||
           is_fetch_due(binding->unfetched.bytes(), binding->unfetched_since, last_submit_))) {
        fetch(*binding);
      }
    }
    if (!is_ready) continue;
    std::optional<Completion> completion = std::move(oldest.completion);
    pending_[queue].pop_front();
    if (pending_[queue].empty()) busy_.erase(queue);
    return completion;
  }
  return std::nullopt;
}

void CoherentBackend::fetch(Binding& binding) {
  // The writer's own queue is quickest, unless the fetch would wait there for unrelated work.
  const auto& sent = sent_[binding.last_queue];
  const auto is_writer = [&](const auto& need) { return need.first == &binding; };
  const bool is_next = sent.empty() || sent.back().kind == Sent::Kind::fetch ||
                       std::ranges::any_of(sent.back().pending->needs, is_writer);
  const Submission how{.queue = is_next ? binding.last_queue : QueueId::context};
  binding.asked = binding.writes;
  for (const ByteRange range : ranges_to_fetch(binding.unfetched)) {
    binding.arriving.add(range);
    const Layout place = packed({range.size()}, range.begin);
    send(Read{binding.buffer, place, {range.size()}, binding.fetched, place}, how,
         {Sent::Kind::fetch, nullptr, &binding, range});
  }
  binding.unfetched.clear();
}

Result<void> CoherentBackend::take(Completion&& completion) {
  const QueueId queue = completion.queue;
  const auto [kind, pending, binding, range] = sent_[queue].front();
  sent_[queue].pop_front();
  end_skipped(queue);
  if (kind == Sent::Kind::passed) {
    pending->completion = std::move(completion);
  } else if (kind == Sent::Kind::upload) {
    --binding->uploads;
    if (completion.error) return *completion.error;
  } else {
    if (completion.error) {
      binding->lost = binding->asked;
      binding->loss = *completion.error;
    } else {
      binding->host.merge(binding->fetched.get(), range, binding->being_mapped);
    }
    binding->arriving.remove(range);
    if (binding->arriving.empty()) {
      binding->merged = binding->asked;
      binding->being_mapped = {};
    }
  }
  return {};
}

}  // namespace surefoot
