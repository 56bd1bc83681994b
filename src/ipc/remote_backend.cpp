#include "ipc/remote_backend.hpp"

#include <CL/cl.h>

#include <algorithm>

#include "ipc/spin.hpp"
#include "support/overloaded.hpp"

namespace surefoot {
namespace {

/// Small enough that the host fills one piece while the device takes in another.
constexpr std::uint64_t largest_piece = Channel::staging_size / 8;
/// A queue that waits behind a long kernel leaves the rest of the staging area to the others.
constexpr std::uint64_t most_staged_by_a_queue = Channel::staging_size / 2;
/// Up to this size, copying twice through staging is cheaper than letting the engine run dry.
constexpr std::uint64_t largest_staged_for_shared = std::uint64_t{64} << 10;

void copy_directly(const Write& write, std::byte* buffer) {
  copy_box(buffer, write.in_buffer, write.host.get(), write.in_host, write.extent);
}

void copy_directly(const Read& read, std::byte* buffer) {
  copy_box(read.host.get(), read.in_host, buffer, read.in_buffer, read.extent);
}

cl_int failure_status(BuildGoal goal) {
  if (goal == BuildGoal::compile) return CL_COMPILE_PROGRAM_FAILURE;
  return goal == BuildGoal::link ? CL_LINK_PROGRAM_FAILURE : CL_BUILD_PROGRAM_FAILURE;
}

template <typename Transfer>
bool is_onto_itself(const Transfer& transfer, const std::byte* buffer) {
  return transfer.extent.is_one_row() &&
         transfer.host.get() + transfer.in_host.offset == buffer + transfer.in_buffer.offset;
}

}  // namespace

RemoteBackend::RemoteBackend(std::shared_ptr<Connection> connection, DeviceInfo device,
                             std::shared_ptr<PinnedHeap> pinned)
    : connection_(std::move(connection)),
      device_(std::move(device)),
      pinned_(device_.pins_host_memory ? std::move(pinned) : nullptr) {
  connection_->set_spin(spin_time(device_, std::chrono::microseconds(50)));
}

Result<HostMemory> RemoteBackend::shareable_memory(const Allocate& allocate) {
  if (!device_.shares_host_memory) return HostMemory();
  constexpr auto contents = SharedHeap::Contents::undefined;
  SharedHeap& heap = connection_->heap();
  return allocate.address != 0
             ? heap.allocate_block(allocate.size, capacity(), contents, allocate.address)
             : heap.allocate(allocate.size, capacity(), contents);
}

std::shared_ptr<PinnedAllocator> RemoteBackend::pinned_allocator() const {
  return pinned_;
}

std::uint64_t RemoteBackend::capacity() const {
  return device_.get<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE);
}

void RemoteBackend::submit(const Command& command, const Submission& how) {
  if (failure_) return;
  Queue& queue = queues_[how.queue];
  busy_.insert(how.queue);
  const auto* launch = std::get_if<Launch>(&command);
  if (launch != nullptr && how.after.empty() && !queue.has_unsent()) {
    // The common case goes out before anything is copied.
    send_launch(command, how);
    Pending& pending = queue.pending.emplace_back();
    pending.command.emplace<Launch>().kernel = launch->kernel;
    pending.how = how;
    note_request({&pending});
    note_sent(pending);
    return;
  }
  queue.pending.push_back({command, how});
  blocked_.insert(how.queue);
  send_what_can_go();
}

void RemoteBackend::send_what_can_go() {
  for (bool moved = true; moved && !blocked_.empty();) {
    moved = false;
    for (const QueueId id : blocked_) {
      Queue& queue = queues_[id];
      for (; queue.has_unsent() && send(queue.first_unsent()); moved = true) {
        note_sent(queue.first_unsent());
      }
      if (!queue.has_unsent()) blocked_.erase(id);
    }
  }
}

bool RemoteBackend::send(Pending& pending) {
  for (const auto& [queue, count] : pending.how.after) {
    if (queues_[queue].sent < count) return false;
  }
  return std::visit(Overloaded{
                        [&](Allocate& allocate) { return send_allocate(pending, allocate); },
                        [&](Write& write) { return send_transfer(pending, write); },
                        [&](Read& read) { return send_transfer(pending, read); },
                        [&](Free& /*its memory may be used again at once*/) {
                          if (!are_reported(pending.how.after)) return false;
                          send_request({&pending}, pending.command);
                          return true;
                        },
                        [&](Launch& /*launch*/) {
                          send_launch(pending.command, for_the_worker(pending.how));
                          note_request({&pending});
                          return true;
                        },
                        [&](ReleaseProgram& release) {
                          slots_.erase(release.program);
                          send_request({&pending}, pending.command);
                          return true;
                        },
                        [&](auto& /*holds no host memory*/) {
                          send_request({&pending}, pending.command);
                          return true;
                        },
                    },
                    pending.command);
}

bool RemoteBackend::send_allocate(Pending& pending, Allocate& allocate) {
  std::optional<protocol::HeapPlace> place;
  if (device_.shares_host_memory) {
    SharedHeap& heap = connection_->heap();
    if (!allocate.storage) {
      // The host has its own copy at the buffer's address, so only the worker maps this there.
      constexpr auto zeros = SharedHeap::Contents::zeros;
      auto storage = allocate.address != 0 ? heap.allocate_block(allocate.size, capacity(), zeros)
                                           : heap.allocate(allocate.size, capacity(), zeros);
      if (!storage) {
        // Buffers that earlier commands free may yet make room.
        if (&queues_[pending.how.queue].pending.front() != &pending) return false;
        pending.completion.error = storage.error();
        return true;
      }
      allocate.storage = *std::move(storage);
    }
    // Their address space may be needed for this buffer.
    for (const std::uint64_t block : heap.take_discarded()) {
      connection_->send(protocol::ForgetBlock{block});
    }
    place = heap.place_of(allocate.storage.get());
    if (!place) {
      pending.completion.error = {Fault::internal, CL_INVALID_VALUE, "the storage is another's"};
      return true;
    }
    shared_buffers_[allocate.buffer] = allocate.storage;
  }
  send_request({&pending}, allocate, place);
  return true;
}

template <typename Transfer>
bool RemoteBackend::send_transfer(Pending& pending, const Transfer& transfer) {
  if (pending.bytes_sent != 0) return send_pieces(pending, transfer);
  constexpr bool is_read = std::is_same_v<Transfer, Read>;
  const ByteRange addresses = host_access(pending.command)->range;
  if (const auto shared = shared_buffers_.find(transfer.buffer); shared != shared_buffers_.end()) {
    // Commands on other queues may rely on this one for their order, so those of `after` must be
    // done before it can pass without a request.
    const bool follows_all = are_reported(pending.how.after);
    if (follows_all && is_onto_itself(transfer, shared->second.get())) return true;
    if (follows_all && &queues_[pending.how.queue].pending.front() == &pending) {
      pending.completion.start_ns = now_ns();
      copy_directly(transfer, shared->second.get());
      pending.completion.end_ns = now_ns();
      return true;
    }
    // The host's side may be another buffer, mapped, which launches before and after this use.
    if (transfer.extent.bytes() > largest_staged_for_shared ||
        connection_->heap().place_of(transfer.host.get() + transfer.in_host.offset)) {
      return false;
    }
  }
  const auto place = pinned_ && transfer.extent.is_one_row() ? pinned_->lend(addresses, connection_)
                                                             : std::nullopt;
  // Staged reads reach the host's memory one by one, each just before it is reported.
  if ((!is_read || place) && is_being_read_into(addresses)) return false;
  if (place) {
    send_request({&pending},
                 Transfer{transfer.buffer, transfer.in_buffer, transfer.extent, nullptr, {}},
                 place);
  }
  const bool is_sent = place || send_pieces(pending, transfer);
  if (is_read && pending.replies_due != 0) reads_.emplace_back(&pending, addresses);
  return is_sent;
}

template <typename Transfer>
bool RemoteBackend::send_pieces(Pending& pending, const Transfer& transfer) {
  Queue& queue = queues_[pending.how.queue];
  while (pending.bytes_sent < transfer.extent.bytes()) {
    const Piece piece = next_piece(transfer.extent, pending.bytes_sent, largest_piece);
    if (queue.staged_bytes >= most_staged_by_a_queue) return false;
    const auto staged = staging_.allocate(piece.extent.bytes());
    if (!staged) return false;
    queue.staged_bytes += staged->size();
    const Layout in_staging = packed(piece.extent, staged->begin);
    if constexpr (std::is_same_v<Transfer, Write>) {
      copy_box(connection_->staging().data(), in_staging, transfer.host.get(),
               piece.within(transfer.in_host), piece.extent);
    }
    send_request({&pending, 0, piece, *staged},
                 Transfer{transfer.buffer, piece.within(transfer.in_buffer), piece.extent, nullptr,
                          in_staging});
    pending.bytes_sent += piece.extent.bytes();
  }
  return true;
}

void RemoteBackend::send_launch(const Command& command, const Submission& how) {
  const auto& launch = std::get<Launch>(command);
  Slot& slot = slots_[launch.program][launch.kernel];
  if (slot.number != 0 && slot.launch.arguments.size() == launch.arguments.size() &&
      slot.launch.reachable == launch.reachable) {
    protocol::encode_relaunch(launch, how, slot.number, slot.launch, encoded_);
  } else {
    slot = {slot.number != 0 ? slot.number : ++last_slot_, launch};
    protocol::encode_submit(command, how, {}, slot.number, encoded_);
  }
  connection_->send_encoded(encoded_);
}

void RemoteBackend::send_request(const Request& request, const Command& command,
                                 const std::optional<protocol::HeapPlace>& place) {
  protocol::encode_submit(command, for_the_worker(request.pending->how), place, 0, encoded_);
  connection_->send_encoded(encoded_);
  note_request(request);
}

void RemoteBackend::note_request(Request request) {
  Queue& queue = queues_[request.pending->how.queue];
  request.number = ++requests_;
  ++request.pending->replies_due;
  ++queue.requests;
  queue.unanswered.push_back(request);
}

void RemoteBackend::note_sent(Pending& pending) {
  Queue& queue = queues_[pending.how.queue];
  pending.requests_through = queue.requests;
  ++queue.sent;
}

/// The worker counts requests, where the caller counts commands.
Submission RemoteBackend::for_the_worker(const Submission& how) const {
  Submission translated = how;
  std::erase_if(translated.after, [&](const Timepoint& point) {
    return point.count <= queues_[point.queue].reported;
  });
  for (auto& [id, count] : translated.after) {
    count = queues_[id].pending[count - 1 - queues_[id].reported].requests_through;
  }
  return translated;
}

bool RemoteBackend::are_reported(const std::vector<Timepoint>& timepoints) const {
  return std::ranges::all_of(timepoints, [&](const Timepoint& point) {
    return point.count <= queues_[point.queue].reported;
  });
}

bool RemoteBackend::is_being_read_into(ByteRange addresses) const {
  return std::ranges::any_of(reads_,
                             [&](const auto& read) { return read.second.overlaps(addresses); });
}

Result<std::optional<Completion>> RemoteBackend::wait(Deadline deadline) {
  while (!failure_) {
    if (busy_.empty()) return std::nullopt;
    // Not as soon as a command is reported: its caller may first want to look at its host memory.
    send_what_can_go();
    if (auto finished = take_finished()) return finished;
    if (failure_) break;
    auto reply = connection_->receive(deadline);
    if (!reply) {
      note_end(reply.error());
      break;
    }
    if (!*reply) return std::nullopt;
    // The worker's greetings are still unread if nobody asked for them.
    if (auto* completion = std::get_if<Completion>(&**reply)) {
      if (const auto taken = take_reply(std::move(*completion)); !taken) {
        note_end(taken.error());
      }
    }
  }
  if (auto interrupted = take_interrupted()) return interrupted;
  return *failure_;
}

std::optional<Completion> RemoteBackend::take_finished() {
  for (const QueueId id : busy_) {
    Queue& queue = queues_[id];
    Pending& oldest = queue.pending.front();
    if (queue.sent == queue.reported || oldest.replies_due != 0 ||
        !are_reported(oldest.how.after)) {
      continue;
    }
    if (oldest.completion.error && !oldest.how.refusable) {
      fail(oldest.completion.error->during("{}", describe(oldest.command)));
      return std::nullopt;
    }
    std::optional<Completion> completion = std::move(oldest.completion);
    completion->queue = id;
    if (oldest.how.timed == Timed::yes && completion->end_ns == 0) {
      completion->start_ns = completion->end_ns = now_ns();
    }
    if (std::holds_alternative<Read>(oldest.command)) {
      std::erase_if(reads_, [&](const auto& read) { return read.first == &oldest; });
    }
    queue.pending.pop_front();
    ++queue.reported;
    if (queue.pending.empty()) busy_.erase(id);
    return completion;
  }
  return std::nullopt;
}

Result<void> RemoteBackend::take_reply(Completion completion) {
  Queue& queue = queues_[completion.queue];
  if (queue.unanswered.empty()) return connection_->reject("it answers no command");
  const Request request = queue.unanswered.front();
  Pending& pending = *request.pending;
  if (std::holds_alternative<Build>(pending.command) != (completion.build != nullptr) ||
      std::holds_alternative<Analyse>(pending.command) != (completion.facts != nullptr) ||
      (completion.error && (!pending.how.refusable || completion.error->code >= 0))) {
    return connection_->reject("it answers another command");
  }
  queue.unanswered.pop_front();
  if (const auto* read = std::get_if<Read>(&pending.command);
      read != nullptr && request.staged.size() != 0 && !completion.error) {
    copy_box(read->host.get(), request.piece.within(read->in_host), connection_->staging().data(),
             packed(request.piece.extent, request.staged.begin), request.piece.extent);
  }
  if (const auto* free = std::get_if<Free>(&pending.command)) {
    shared_buffers_.erase(free->buffer);
    forget_unused_blocks();
  }
  staging_.release(request.staged);
  queue.staged_bytes -= request.staged.size();
  if (pending.completion.start_ns != 0) completion.start_ns = pending.completion.start_ns;
  if (pending.completion.error) completion.error = std::move(pending.completion.error);
  pending.completion = std::move(completion);
  --pending.replies_due;
  return {};
}

void RemoteBackend::forget_unused_blocks() {
  if (pinned_) {
    for (const auto& unused : pinned_->take_unused(connection_.get())) {
      connection_->send(protocol::ForgetBlock{unused.block});
    }
  }
  for (const std::uint64_t block : connection_->heap().take_discarded()) {
    connection_->send(protocol::ForgetBlock{block});
  }
}

const RemoteBackend::Pending& RemoteBackend::oldest_unanswered() const {
  const Request* oldest = nullptr;
  for (const QueueId id : busy_) {
    const auto& unanswered = queues_[id].unanswered;
    if (unanswered.empty() || (oldest != nullptr && oldest->number < unanswered.front().number)) {
      continue;
    }
    oldest = &unanswered.front();
  }
  return oldest != nullptr ? *oldest->pending : queues_[*busy_.begin()].pending.front();
}

/// Only the engine's worker tells of them.
std::vector<const RemoteBackend::Pending*> RemoteBackend::begun_commands() const {
  std::vector<const Pending*> begun;
  for (const QueueId id : busy_) {
    const Queue& queue = queues_[id];
    if (!queue.unanswered.empty() &&
        connection_->requests_begun(id) > queue.requests - queue.unanswered.size()) {
      begun.push_back(queue.unanswered.front().pending);
    }
  }
  return begun;
}

/// The engine's buffers outlive it. So unless the program is at fault, each launch or build that it
/// had begun fails by itself, ahead of the stream's end, and the caller knows that no other command
/// was left half done. Those that move data can simply be run again.
void RemoteBackend::note_end(Error cause) {
  std::vector<const Pending*> begun = begun_commands();
  // A command that the worker names has failed before it changed anything. Of two alike, either
  // may have run.
  const auto is_blamed = [&](const Pending* pending) {
    return cause.message.starts_with(describe(pending->command) + ": ");
  };
  const auto named = std::ranges::count_if(begun, is_blamed);
  if (named == 1) std::erase_if(begun, is_blamed);
  const bool is_named = named != 0;
  const bool has_launch = std::ranges::any_of(begun, [](const Pending* pending) {
    return std::holds_alternative<Launch>(pending->command);
  });
  if (has_launch && connection_->crashed()) {
    cause.fault = Fault::kernel;
    cause.message +=
        ". The kernel most likely reaches outside its memory; to rule out the vectoriser, run "
        "with SUREFOOT_LANES=1";
  }
  const bool was_killed = connection_->end() == WorkerEnd::died && !connection_->crashed();
  const bool blames_source = !was_killed && !has_launch && !is_named;
  std::string doing;
  for (const Pending* pending : begun) {
    doing += (doing.empty() ? "" : " and ") + describe(pending->command);
    if (blames_source || cause.fault == Fault::internal) interrupt(*pending, cause, blames_source);
  }
  if (begun.empty() && !is_named) doing = describe(oldest_unanswered().command);
  fail(is_named ? cause : cause.during("{}", doing));
}

void RemoteBackend::interrupt(const Pending& pending, const Error& cause, bool blames_source) {
  const auto* build = std::get_if<Build>(&pending.command);
  if (build == nullptr && !std::holds_alternative<Launch>(pending.command)) return;
  Completion& completion = interrupted_.emplace_back();
  completion.queue = pending.how.queue;
  completion.error = cause.during("{}", describe(pending.command));
  if (blames_source) completion.error->fault = Fault::kernel;
  if (build == nullptr) return;
  completion.build = std::make_shared<const BuildReport>(
      BuildReport{failure_status(build->source->goal),
                  fmt::format("error: {} while it compiled this source\n", cause.message)});
}

std::optional<Completion> RemoteBackend::take_interrupted() {
  if (interrupted_.empty()) return std::nullopt;
  std::optional<Completion> first = std::move(interrupted_.front());
  interrupted_.pop_front();
  return first;
}

Error RemoteBackend::fail(Error error) {
  failure_ = std::move(error);
  connection_->kill();
  queues_ = {};
  reads_.clear();
  shared_buffers_.clear();
  return *failure_;
}

}  // namespace surefoot
