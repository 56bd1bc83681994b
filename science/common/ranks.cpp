#include "common/ranks.hpp"

#include <algorithm>
#include <cstdio>
#include <exception>
#include <string>

#include "common/error.hpp"
#include "common/mpi.hpp"
#include "common/numbers.hpp"
#include "platform/exit_handler.hpp"
#include "platform/files.hpp"
#include "platform/launcher.hpp"

namespace surefoot::science {
namespace {

/// Not a std::exception, so that no handler on the way reports it.
struct AnotherRankFailed {};

/// Whether every rank is known to be on its way out, and so to take part in MPI's shutdown.
bool ranks_leave_together = false;

/// Slurm's other counts are also set in a batch script's own shell, which is no rank.
long ranks_launched() {
  const auto count = [](const char* name) -> long {
    return parse_integer(os::environment(name).value_or("")).value_or(0);
  };
  if (const long ranks = count("OMPI_COMM_WORLD_SIZE")) return ranks;
  // Slurm sets PMI_SIZE too, but only MPICH's own launcher says how many ranks are local.
  if (count("MPI_LOCALNRANKS") == 0 && os::is_in_interactive_step()) return 1;
  const long ranks = count("PMI_SIZE");
  return ranks != 0 ? ranks : count("SLURM_STEP_NUM_TASKS");
}

/// This runs at exit because by then the program has said what went wrong.
void leave_ranks(int status) {
  std::fflush(nullptr);
  if (ranks_leave_together) {
    start_mpi().finish();
  } else {
    start_mpi().abort(status != 0 ? status : 1);
  }
}

template <typename T, typename Action>
void in_mpi_sized_pieces(std::span<T> all, const Action& action) {
  constexpr std::size_t piece = (std::size_t{64} << 20) / sizeof(T);
  for (std::size_t at = 0; at < all.size(); at += piece) {
    action(all.subspan(at, std::min(piece, all.size() - at)));
  }
}

const Mpi& link_between_ranks(const Mpi* mpi) {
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
  const Mpi& mpi = link_between_ranks(mpi_);
  const std::uint64_t size = bytes.size();
  mpi.send(to, std::as_bytes(std::span(&size, 1)));
  in_mpi_sized_pieces(bytes, [&](auto piece) { mpi.send(to, piece); });
}

Ranks::Message Ranks::receive(std::optional<int> from) const {
  const Mpi& mpi = link_between_ranks(mpi_);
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

  ranks.mpi_ = &start_mpi();
  ranks.rank_ = ranks.mpi_->rank();
  ranks.size_ = ranks.mpi_->size();
  os::call_at_exit(leave_ranks);
  if (ranks.size_ == 1) {
    ranks_leave_together = true;
    throw Error(Fault::caller,
                std::to_string(launched) +
                    " ranks were started, but MPI finds no other: use its own "
                    "mpirun, or srun with --mpi=pmix for Open MPI or --mpi=pmi2 for MPICH");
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
