#include "common/ranks.hpp"

#include <algorithm>
#include <cstdio>
#include <exception>
#include <string>

#include "common/error.hpp"
#include "common/numbers.hpp"
#include "common/open_mpi.hpp"
#include "platform/exit_handler.hpp"
#include "platform/files.hpp"

namespace surefoot::science {
namespace {

/// Not a std::exception, so that no handler on the way reports it.
struct AnotherRankFailed {};

/// Whether every rank is known to be on its way out, and so to take part in MPI's shutdown.
bool ranks_leave_together = false;

/// Slurm's other counts are also set in a batch script's own shell, which is no rank.
long ranks_launched() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const auto value = os::environment(name)) return parse_integer(*value).value_or(1);
  }
  return 1;
}

/// This runs at exit because by then the program has said what went wrong.
void leave_ranks(int status) {
  std::fflush(nullptr);
  if (ranks_leave_together) {
    start_open_mpi().finish();
  } else {
    start_open_mpi().abort(status != 0 ? status : 1);
  }
}

template <typename T, typename Action>
void in_mpi_sized_pieces(std::span<T> all, const Action& action) {
  constexpr std::size_t piece = (std::size_t{64} << 20) / sizeof(T);
  for (std::size_t at = 0; at < all.size(); at += piece) {
    action(all.subspan(at, std::min(piece, all.size() - at)));
  }
}

const OpenMpi& link_between_ranks(const OpenMpi* mpi) {
  if (mpi == nullptr) throw Error(Fault::internal, "there is no other rank to talk to");
  return *mpi;
}

}  // namespace

void Ranks::together(const std::function<void()>& step) const {
  if (mpi_ == nullptr) return step();
  std::exception_ptr failure;
  try {
    step();
  } catch (...) {
    failure = std::current_exception();
  }
  const std::uint64_t failed = failure ? 1 : 0;
  const auto all = exchange({&failed, 1});
  const auto first_failed = std::ranges::find(all, 1) - all.begin();
  if (first_failed == size_) return;
  ranks_leave_together = true;
  if (first_failed == rank_) std::rethrow_exception(failure);
  throw AnotherRankFailed{};
}

Ranks::Bytes Ranks::broadcast(Bytes bytes) const {
  if (mpi_ == nullptr) return bytes;
  std::uint64_t size = bytes.size();
  mpi_->broadcast(std::as_writable_bytes(std::span(&size, 1)));
  bytes.resize(size);
  in_mpi_sized_pieces(std::span(bytes), [&](auto piece) { mpi_->broadcast(piece); });
  return bytes;
}

std::vector<std::uint64_t> Ranks::exchange(std::span<const std::uint64_t> numbers) const {
  if (mpi_ == nullptr) return {numbers.begin(), numbers.end()};
  std::vector<std::uint64_t> all(numbers.size() * size_);
  mpi_->gather_on_all(std::as_bytes(numbers), std::as_writable_bytes(std::span(all)).data());
  return all;
}

void Ranks::add_to_first(std::span<std::uint64_t> numbers) const {
  if (mpi_ != nullptr) in_mpi_sized_pieces(numbers, [&](auto piece) { mpi_->add_to_first(piece); });
}

void Ranks::send(int to, std::span<const std::byte> bytes) const {
  const OpenMpi& mpi = link_between_ranks(mpi_);
  const std::uint64_t size = bytes.size();
  mpi.send(to, std::as_bytes(std::span(&size, 1)));
  in_mpi_sized_pieces(bytes, [&](auto piece) { mpi.send(to, piece); });
}

Ranks::Message Ranks::receive(std::optional<int> from) const {
  const OpenMpi& mpi = link_between_ranks(mpi_);
  if (!from) poll_until([&] { return (from = mpi.sender({})).has_value(); });
  std::uint64_t size = 0;
  mpi.receive(*from, std::as_writable_bytes(std::span(&size, 1)));
  Message message{*from, Bytes(size)};
  in_mpi_sized_pieces(std::span(message.bytes), [&](auto piece) { mpi.receive(*from, piece); });
  return message;
}

std::optional<Ranks::Message> Ranks::try_receive(std::optional<int> from) const {
  const std::optional<int> sender = mpi_ != nullptr ? mpi_->sender(from) : std::nullopt;
  if (!sender) return std::nullopt;
  return receive(sender);
}

int with_ranks(const std::function<int(const Ranks&)>& body) {
  Ranks ranks;
  const long launched = ranks_launched();
  if (launched <= 1) return body(ranks);

  ranks.mpi_ = &start_open_mpi();
  ranks.rank_ = ranks.mpi_->rank();
  ranks.size_ = ranks.mpi_->size();
  os::call_at_exit(leave_ranks);
  if (ranks.size_ == 1) {
    ranks_leave_together = true;
    throw Error(Fault::caller, std::to_string(launched) +
                                   " ranks were started, but Open MPI finds no other: use its own "
                                   "mpirun, or srun --mpi=pmix");
  }
  try {
    const int status = body(ranks);
    // A launcher ends all ranks once one exits with a failure, so wait for the one that writes.
    ranks.together([] {});
    ranks_leave_together = true;
    return status;
  } catch (const AnotherRankFailed&) {
    return 0;
  }
}

}  // namespace surefoot::science
