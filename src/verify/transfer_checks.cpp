#include "verify/transfer_checks.hpp"

#include <algorithm>
#include <cstring>

#include "hal/accesses.hpp"
#include "support/overloaded.hpp"

namespace surefoot::verify {
namespace {

constexpr std::uint64_t largest_checked = std::uint64_t{256} << 20;
/// What is checked of a transfer when all of it would cost too much.
constexpr std::uint64_t transfer_window = std::uint64_t{2} << 20;

/// A download is repeated in pieces of this size, which is neither its own nor a driver's.
std::uint64_t piece_of_repeat(std::uint64_t bytes) {
  constexpr std::uint64_t largest = std::uint64_t{208} << 10;
  return bytes < 128 ? (bytes + 1) / 2 : std::min(bytes / 128 * 80, largest);
}

/// A box of bytes, in the buffer that a transfer reads or writes last.
struct Box {
  BufferId buffer{};
  Layout layout;
  Extent extent;
};

Box box_of(const Command& transfer) {
  return std::visit(Overloaded{
                        [](const Write& c) { return Box{c.buffer, c.in_buffer, c.extent}; },
                        [](const Read& c) { return Box{c.buffer, c.in_buffer, c.extent}; },
                        [](const Copy& c) { return Box{c.target, c.in_target, c.extent}; },
                        [](const Fill& c) { return Box{c.buffer, {c.offset}, {c.size}}; },
                        [](const auto&) { return Box{}; },
                    },
                    transfer);
}

/// The rows that hold a box, gaps and all. Empty if it has one row, or they are far larger.
ByteRange rows_around(const Layout& layout, const Extent& extent) {
  if (extent.is_one_row()) return {};
  ByteRange rows = range_of(layout, extent);
  if (extent.rows > 1) rows.begin -= rows.begin % layout.row_pitch;
  return rows.size() <= 4 * extent.bytes() + transfer_window ? rows : ByteRange();
}

std::string kind_of(const Command& transfer) {
  const std::string what = describe(transfer);
  return what.substr(0, what.find(' '));
}

Seconds cost_of_checking(const Piece& part) {
  return Seconds(30e-6 + static_cast<double>(part.extent.bytes()) / 1.5e9);
}

/// One of the pieces of about `limit` bytes. Turn 0 has the last.
Piece window_of(const Extent& whole, std::uint64_t limit, std::uint64_t turn) {
  std::vector<Piece> pieces;
  for (std::uint64_t done = 0; done < whole.bytes(); done += pieces.back().extent.bytes()) {
    pieces.push_back(next_piece(whole, done, limit));
  }
  return pieces[pieces.size() - 1 - turn * 7919 % pieces.size()];
}

}  // namespace

/// Has what a part of the transfer should have moved in `expected_`, and what it did in `found_`.
class TransferChecks::ReadBack final : public Check, public std::enable_shared_from_this<ReadBack> {
 public:
  ReadBack(StreamPoint since, Budget& budget, Command transfer, const Piece& part,
           HostMemory expected, HostMemory found)
      : Check(since),
        budget_(budget),
        transfer_(std::move(transfer)),
        part_(part),
        expected_(std::move(expected)),
        found_(std::move(found)) {
    if (const auto* write = std::get_if<Write>(&transfer_)) pack(expected_, *write);
  }

  void start(CheckedStream& stream, const Submission& how) {
    const auto fetch = [&](const Box& box, const HostMemory& into, std::uint64_t limit) {
      for (std::uint64_t done = 0; done < box.extent.bytes(); ++commands_left_) {
        const Piece piece = next_piece(box.extent, done, limit);
        stream.submit_for(shared_from_this(),
                          Read{box.buffer, piece.within(box.layout), piece.extent, into,
                               piece.within(packed(box.extent))},
                          how);
        done += piece.extent.bytes();
      }
    };
    const Box whole = box_of(transfer_);
    const Box box{whole.buffer, part_.within(whole.layout), part_.extent};
    if (std::holds_alternative<Read>(transfer_)) {
      const Box other = unlike(box);
      return fetch(other, rows_ ? rows_ : expected_, piece_of_repeat(other.extent.bytes()));
    }
    if (const auto* copy = std::get_if<Copy>(&transfer_))
      fetch({copy->source, part_.within(copy->in_source), part_.extent}, expected_,
            largest_checked);
    fetch(box, found_, largest_checked);
  }

  void take(const Completion& /*completion*/) override {
    if (--commands_left_ != 0 || has_ended()) return;
    std::optional<Finding> found = compare();
    if (found) found->first_alike = first_alike;
    end(std::move(found));
    if (!finding() && on_success) on_success();
    transfer_ = {};
  }

  /// It also empties the device's queue, which the estimate of its cost leaves out.
  bool holds(Seconds time) override {
    budget_.pay_for_sample(Budget::transfer, time);
    return true;
  }

  /// Gives up on a download whose host memory a later one is about to fill.
  void yield_to(ByteRange addresses) {
    if (!has_ended() && host_access(transfer_).value_or(Access()).range.overlaps(addresses)) end();
  }

  std::function<void()> on_success;
  std::optional<StreamPoint> first_alike;

 private:
  void pack(const HostMemory& target, const auto& transfer) const {
    copy_box(target.get(), packed(part_.extent), transfer.host.get(),
             part_.within(transfer.in_host), part_.extent);
  }

  /// What to read for a download's box, so that a fault with pitches or origins is not repeated.
  Box unlike(const Box& box) {
    const ByteRange rows = rows_around(box.layout, box.extent);
    if (rows.size() == 0) return box;
    auto memory = allocate_host_memory(rows.size());
    if (!memory) return box;
    rows_ = *std::move(memory);
    in_rows_ = box.layout;
    in_rows_.offset -= rows.begin;
    return {box.buffer, {rows.begin}, {rows.size()}};
  }

  std::optional<Finding> compare() {
    if (rows_) copy_box(expected_.get(), packed(part_.extent), rows_.get(), in_rows_, part_.extent);
    const std::span expected(expected_.get(), part_.extent.bytes());
    if (const auto* read = std::get_if<Read>(&transfer_)) pack(found_, *read);
    if (const auto* fill = std::get_if<Fill>(&transfer_)) {
      const std::size_t last = fill->pattern.size() - 1;
      for (std::size_t at = 0; at < expected.size(); ++at)
        expected[at] = fill->pattern[(part_.column + at) & last];
    }
    if (std::memcmp(expected.data(), found_.get(), expected.size()) == 0) return std::nullopt;
    const auto [right, wrong] = std::mismatch(expected.begin(), expected.end(), found_.get());
    const std::uint64_t at = right - expected.begin();
    const Extent& extent = part_.extent;
    const std::uint64_t row = at / extent.width;
    Finding finding{fmt::format(
        "{}: its result is wrong: byte {} of the buffer came as {:#04x}, {} {:#04x}",
        describe(transfer_),
        part_.within(box_of(transfer_).layout).of_row(row % extent.rows, row / extent.rows) +
            at % extent.width,
        static_cast<unsigned>(*wrong),
        std::holds_alternative<Read>(transfer_) ? "and then as" : "not",
        static_cast<unsigned>(*right))};
    // A program that changes its data during an upload may get either.
    if (const auto* write = std::get_if<Write>(&transfer_)) {
      pack(found_, *write);
      if (std::memcmp(expected.data(), found_.get(), expected.size()) != 0) return std::nullopt;
    }
    return finding;
  }

  Budget& budget_;
  Command transfer_;
  Piece part_;
  HostMemory expected_;
  HostMemory found_;
  HostMemory rows_;  // If a download is repeated with the gaps between its rows.
  Layout in_rows_;
  std::size_t commands_left_ = 0;
};

bool TransferChecks::is_remembered(const std::string& kind, std::uint32_t size_class) {
  if (!remembered_) remembered_ = verdicts_.of(verdicts_.subject_for("transfers"));
  return std::ranges::any_of(*remembered_, [&](const registry::KernelVerdict& verdict) {
    return verdict.kernel == kind && verdict.size_class == size_class;
  });
}

void TransferChecks::precede(const Command& transfer, const Submission& how) {
  const bool is_download = std::holds_alternative<Read>(transfer);
  if (is_download && !downloads_.empty()) {
    for (const auto& earlier : downloads_)
      earlier->yield_to(host_access(transfer).value_or(Access()).range);
    std::erase_if(downloads_, [](const auto& check) { return check->has_ended(); });
  }
  const Box box = box_of(transfer);
  const auto* copy = std::get_if<Copy>(&transfer);
  if (how.refusable || how.audience == Audience::nobody || box.extent.bytes() == 0 ||
      (is_download && unset_.contains(box.buffer)) ||
      (copy != nullptr && unset_.contains(copy->source))) {
    return;
  }
  const std::uint32_t size_class = size_class_of(box.extent.bytes());
  const auto [found, is_new] = series_.try_emplace({transfer.index(), size_class});
  Series& series = found->second;
  if (is_new) series.is_known = is_remembered(kind_of(transfer), size_class);
  if (!series.first_unvouched) series.first_unvouched = stream_.next(how);
  if (!series.cadence.is_due() && !budget_.is_unlimited()) return;

  const auto afford = [&](const Piece& part) {
    const Seconds cost = cost_of_checking(part);
    // Most of the allowance is for kernels.
    constexpr Seconds most_for_a_first{0.06};
    return (!series.is_known && cost <= most_for_a_first && budget_.afford_first(cost)) ||
           budget_.afford_sample(Budget::transfer, cost);
  };
  Piece part = window_of(box.extent, largest_checked, series.cadence.count() - 1);
  if (!afford(part)) {
    if (part.extent.bytes() <= transfer_window) return;
    part = window_of(box.extent, transfer_window, series.cadence.count() - 1);
    if (!afford(part)) return;
  }
  auto expected = allocate_host_memory(part.extent.bytes());
  auto actual = allocate_host_memory(part.extent.bytes());
  if (!expected || !actual) return;
  next_ = std::make_shared<ReadBack>(*std::exchange(series.first_unvouched, std::nullopt), budget_,
                                     transfer, part, *std::move(expected), *std::move(actual));
  for (const auto& [key, other] : series_) {
    if (key.first == transfer.index()) keep_earlier(next_->first_alike, other.first_unvouched);
  }
  if (!std::exchange(series.is_known, true)) {
    next_->on_success = [&verdicts = verdicts_, kind = kind_of(transfer), size_class] {
      verdicts.record(verdicts.subject_for("transfers"),
                      {kind, size_class, registry::KernelVerdict::Outcome::right});
    };
  }
  if (is_download) downloads_.push_back(next_);
}

void TransferChecks::follow(const Submission& how) {
  if (!next_) return;
  stream_.hold_last(next_);
  stream_.open(next_);
  std::exchange(next_, nullptr)->start(stream_, how);
}

}  // namespace surefoot::verify
