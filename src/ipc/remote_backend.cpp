#include "ipc/remote_backend.hpp"

#include <CL/cl.h>

#include <algorithm>

#include "ipc/spin.hpp"
#include "support/overloaded.hpp"

namespace surefoot {
namespace {

/// Small enough that the host fills one piece while the device takes in another.
constexpr std::uint64_t largest_piece = Channel::staging_size / 8;

/// Up to this size, copying twice through staging is cheaper than letting the engine run dry.
constexpr std::uint64_t largest_staged_for_shared = std::uint64_t{64} << 10;

void copy_directly(const Write& write, std::byte* buffer) {
  copy_box(buffer, write.in_buffer, write.host.get(), write.in_host, write.extent);
}

void copy_directly(const Read& read, std::byte* buffer) {
  copy_box(read.host.get(), read.in_host, buffer, read.in_buffer, read.extent);
}

template <typename Transfer>
bool is_onto_itself(const Transfer& transfer, const std::byte* buffer) {
  return transfer.extent.is_one_row() &&
         transfer.host.get() + transfer.in_host.offset == buffer + transfer.in_buffer.offset;
}

template <typename Transfer>
std::span<const std::byte> host_bytes(const Transfer& transfer) {
  return {transfer.host.get() + transfer.in_host.offset,
          transfer.host.get() + end_of(transfer.in_host, transfer.extent).value()};
}

}  // namespace

RemoteBackend::RemoteBackend(std::shared_ptr<Connection> connection, DeviceInfo device)
    : connection_(std::move(connection)), device_(std::move(device)) {
  connection_->set_spin(spin_time(device_, std::chrono::microseconds(50)));
}

Result<HostMemory> RemoteBackend::shareable_memory(std::uint64_t size) {
  if (!device_.shares_host_memory) return HostMemory();
  return connection_->heap().allocate(size, capacity(), SharedHeap::Contents::undefined);
}

std::uint64_t RemoteBackend::capacity() const {
  return device_.get<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE);
}

void RemoteBackend::submit(const Command& command, Timed timed) {
  if (failure_) return;
  if (const auto* launch = std::get_if<Launch>(&command);
      launch != nullptr && sent_ == pending_.size()) {
    // The common case goes out before anything is copied. Only its name is needed afterwards.
    connection_->submit(command, timed, {});
    pending_.push_back(
        {.command = Launch{.kernel = launch->kernel}, .timed = timed, .replies_due = 1});
    flights_.push_back({&pending_.back()});
    ++sent_;
    return;
  }
  pending_.push_back({command, timed});
  send_what_can_go();
}

void RemoteBackend::send_what_can_go() {
  while (sent_ < pending_.size() && !unsendable_ && send(pending_[sent_])) ++sent_;
}

bool RemoteBackend::send(Pending& pending) {
  return std::visit(Overloaded{
                        [&](Allocate& allocate) { return send_allocate(pending, allocate); },
                        [&](Write& write) { return send_transfer(pending, write); },
                        [&](Read& read) { return send_transfer(pending, read); },
                        [&](auto& /*holds no host memory*/) {
                          launch_flight({&pending}, pending.command);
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
      auto storage = heap.allocate(allocate.size, capacity(), SharedHeap::Contents::zeros);
      if (!storage) {
        // Buffers that earlier commands free may yet make room.
        if (flights_.empty()) unsendable_ = storage.error();
        return false;
      }
      allocate.storage = *std::move(storage);
    }
    place = heap.place_of(allocate.storage.get());
    if (!place) {
      unsendable_ = Error{Fault::internal, CL_INVALID_VALUE, "the storage is another backend's"};
      return false;
    }
    shared_buffers_[allocate.buffer] = allocate.storage;
  }
  launch_flight({&pending}, allocate, place);
  return true;
}

template <typename Transfer>
bool RemoteBackend::send_transfer(Pending& pending, const Transfer& transfer) {
  const std::uint64_t total = transfer.extent.bytes();
  if (pending.bytes_sent == 0) {
    if (const auto shared = shared_buffers_.find(transfer.buffer);
        shared != shared_buffers_.end()) {
      if (is_onto_itself(transfer, shared->second.get())) return true;
      if (flights_.empty()) {
        pending.completion.start_ns = now_ns();
        copy_directly(transfer, shared->second.get());
        pending.completion.end_ns = now_ns();
        return true;
      }
      // The host's side may be another buffer, mapped, which launches before and after this use.
      if (total > largest_staged_for_shared ||
          connection_->heap().place_of(host_bytes(transfer).data())) {
        return false;
      }
    }
    if (std::is_same_v<Transfer, Write> && is_being_read_into(host_bytes(transfer))) return false;
  }
  while (pending.bytes_sent < total) {
    const Piece piece = next_piece(transfer.extent, pending.bytes_sent, largest_piece);
    const auto loan = staging_.lend(piece.extent.bytes());
    if (!loan) return false;
    const Layout staged = packed(piece.extent, loan->offset);
    if constexpr (std::is_same_v<Transfer, Write>) {
      copy_box(connection_->staging().data(), staged, transfer.host.get(),
               piece.within(transfer.in_host), piece.extent);
    } else {
      reads_in_flight_.push_back(host_bytes(transfer));
    }
    launch_flight(
        {&pending, piece, *loan},
        Transfer{transfer.buffer, piece.within(transfer.in_buffer), piece.extent, nullptr, staged});
    pending.bytes_sent += piece.extent.bytes();
  }
  return true;
}

bool RemoteBackend::is_being_read_into(std::span<const std::byte> bytes) const {
  return std::ranges::any_of(reads_in_flight_, [&](std::span<const std::byte> target) {
    return std::less{}(target.data(), bytes.data() + bytes.size()) &&
           std::less{}(bytes.data(), target.data() + target.size());
  });
}

void RemoteBackend::launch_flight(const Flight& flight, const Command& command,
                                  std::optional<protocol::HeapPlace> place) {
  connection_->submit(command, flight.pending->timed, place);
  ++flight.pending->replies_due;
  flights_.push_back(flight);
}

Result<std::optional<Completion>> RemoteBackend::wait(Deadline deadline) {
  while (!failure_) {
    if (pending_.empty()) return std::nullopt;
    if (Pending& oldest = pending_.front(); sent_ != 0 && oldest.replies_due == 0) {
      Completion completion = std::move(oldest.completion);
      if (oldest.timed == Timed::yes && completion.end_ns == 0) {
        completion.start_ns = completion.end_ns = now_ns();
      }
      pending_.pop_front();
      --sent_;
      return completion;
    }
    if (sent_ == 0 && unsendable_) return fail(*unsendable_);

    auto reply = connection_->receive(deadline);
    if (!reply) return fail(reply.error());
    if (!*reply) return std::nullopt;
    // The worker's greetings are still unread if nobody asked for them.
    if (auto* completion = std::get_if<Completion>(&**reply)) {
      if (const auto landed = land_flight(std::move(*completion)); !landed) {
        return fail(landed.error());
      }
      send_what_can_go();
    }
  }
  return *failure_;
}

Result<void> RemoteBackend::land_flight(Completion completion) {
  if (flights_.empty()) return connection_->reject("it answers no command");
  const Flight flight = flights_.front();
  flights_.pop_front();
  Pending& pending = *flight.pending;
  if (std::holds_alternative<Build>(pending.command) != (completion.build != nullptr)) {
    return connection_->reject("it answers another command");
  }
  if (const auto* read = std::get_if<Read>(&pending.command)) {
    copy_box(read->host.get(), flight.piece.within(read->in_host), connection_->staging().data(),
             packed(flight.piece.extent, flight.loan.offset), flight.piece.extent);
    reads_in_flight_.pop_front();
  }
  if (const auto* free = std::get_if<Free>(&pending.command)) {
    shared_buffers_.erase(free->buffer);
    for (const std::uint64_t block : connection_->heap().take_discarded()) {
      connection_->send(protocol::ForgetBlock{block});
    }
  }
  staging_.take_back(flight.loan);
  if (pending.completion.start_ns != 0) completion.start_ns = pending.completion.start_ns;
  pending.completion = std::move(completion);
  --pending.replies_due;
  return {};
}

Error RemoteBackend::fail(Error error) {
  const Command& command = pending_.front().command;
  if (connection_->kind() == WorkerKind::engine && connection_->crashed() &&
      std::holds_alternative<Launch>(command)) {
    error.fault = Fault::kernel;
    error.message +=
        ". The kernel most likely reaches outside its memory; to rule out the vectoriser, run with "
        "SUREFOOT_LANES=1";
  }
  failure_ = error.during("{}", describe(command));
  flights_.clear();
  pending_.clear();
  shared_buffers_.clear();
  return *failure_;
}

}  // namespace surefoot
