#include "runtime/host_pointer.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>

#include "support/copy.hpp"

namespace surefoot {
namespace {

constexpr std::uint64_t block_size = 1024;
constexpr std::uint64_t job_size = 256 * block_size;

/// Less than this is compared sooner than the system is asked about it.
constexpr std::uint64_t smallest_watched = 256 << 10;
/// The fault on a watched page costs about as much as comparing it this many times.
constexpr unsigned looks_worth_a_fault = 4;

/// On several threads, unless the parts have few bytes in all.
template <typename Job>
void for_each_part(const std::vector<ByteRange>& parts, std::uint64_t bytes, const Job& job) {
  if (bytes > 2 * job_size) return share_out(parts.size(), job);
  for (std::size_t index = 0; index < parts.size(); ++index) job(index);
}

void cut_into_parts(ByteRange range, std::vector<ByteRange>& parts) {
  for (std::uint64_t at = range.begin; at < range.end; at += job_size) {
    parts.push_back({at, std::min(at + job_size, range.end)});
  }
}

void extend(std::vector<ByteRange>& ranges, ByteRange next) {
  if (!ranges.empty() && next.begin - ranges.back().end <= cheaper_than_a_transfer) {
    ranges.back().end = next.end;
  } else {
    ranges.push_back(next);
  }
}

/// Which bytes differ is unpredictable, so the others are stored aside rather than branched over.
void store_differences(std::byte* host, const std::byte* now, const std::byte* before,
                       std::size_t size) {
  constexpr std::size_t step = 32;
  std::array<std::byte, block_size> aside;
  const std::array targets{aside.data(), host};
  for (std::size_t at = 0; at < size; at += step) {
    const std::size_t end = std::min(at + step, size);
    if (end - at == step && std::memcmp(now + at, before + at, step) == 0) continue;
    for (std::size_t i = at; i < end; ++i) targets[now[i] != before[i] ? 1 : 0][i] = now[i];
  }
}

}  // namespace

HostPointer::~HostPointer() {
  if (watched_ == Watched::yes) watch_.remove(pages_within({0, host_.size()}));
}

os::WriteWatch::Pages HostPointer::pages_within(ByteRange range) const {
  const auto address = reinterpret_cast<std::uintptr_t>(host_.data());
  const std::uint64_t begin = os::whole_pages(address + range.begin) - address;
  return host_.subspan(begin, (range.end - begin) / os::page_size() * os::page_size());
}

void HostPointer::add_suspects(ByteRange range) {
  if (range.size() < smallest_watched) return suspects_.add(range);
  const bool resets = vain_looks_ >= looks_worth_a_fault;
  if (resets) vain_looks_ = 0;
  if (resets && watched_ == Watched::not_yet) {
    watched_ = watch_.add(pages_within({0, host_.size()})) ? Watched::yes : Watched::never;
  }
  const auto pages = pages_within(range);
  const auto written = watched_ == Watched::yes ? watch_.written(pages, resets) : std::nullopt;
  if (!written) return suspects_.add(range);
  const auto offsets = [&](os::WriteWatch::Pages some) {
    const auto begin = static_cast<std::uint64_t>(some.data() - host_.data());
    return ByteRange{begin, begin + some.size()};
  };
  for (const auto& some : *written) suspects_.add(offsets(some));
  suspects_.add({range.begin, offsets(pages).begin});
  suspects_.add({offsets(pages).end, range.end});
}

std::vector<ByteRange> HostPointer::changes(ByteRange range) {
  add_suspects(range);
  std::vector<ByteRange> parts;
  const std::uint64_t suspected = suspects_.bytes();
  for (const ByteRange suspect : suspects_.ranges()) {
    cut_into_parts({std::max(suspect.begin, range.begin), std::min(suspect.end, range.end)}, parts);
  }
  suspects_.remove(range);
  const std::uint64_t compared = suspected - suspects_.bytes();

  std::vector<std::vector<ByteRange>> found(parts.size());
  // Jobs must not throw, so they must not allocate.
  for (std::size_t index = 0; index < parts.size(); ++index) {
    found[index].reserve(parts[index].size() / cheaper_than_a_transfer + 1);
  }
  for_each_part(parts, compared, [&](std::size_t index) {
    for (std::uint64_t at = parts[index].begin; at < parts[index].end; at += block_size) {
      const std::uint64_t size = std::min(block_size, parts[index].end - at);
      if (std::memcmp(&host_[at], twin_.get() + at, size) != 0) {
        extend(found[index], {at, at + size});
      }
    }
  });

  std::vector<ByteRange> all;
  for (const auto& some : found) {
    for (const ByteRange change : some) extend(all, change);
  }
  std::uint64_t changed = 0;
  for (const ByteRange change : all) {
    suspects_.add(change);
    changed += change.size();
  }
  if (compared >= smallest_watched) vain_looks_ = changed < compared / 8 ? vain_looks_ + 1 : 0;
  return all;
}

void HostPointer::accept(ByteRange change) {
  copy_bytes(twin_.get() + change.begin, &host_[change.begin], change.size());
  suspects_.remove(change);
}

void HostPointer::merge(const std::byte* device, ByteRange range, ByteRange unused) {
  std::vector<ByteRange> parts;
  cut_into_parts(range, parts);
  std::atomic<std::uint64_t> changed{0};
  for_each_part(parts, range.size(), [&](std::size_t index) {
    std::uint64_t changed_here = 0;
    for (std::uint64_t at = parts[index].begin; at < parts[index].end; at += block_size) {
      const std::uint64_t size = std::min(block_size, parts[index].end - at);
      std::byte* before = twin_.get() + at;
      if (std::memcmp(device + at, before, size) == 0) continue;
      // The engine may be running a later launch in `device`, and host and twin must get the same.
      std::array<std::byte, block_size> now;
      std::memcpy(now.data(), device + at, size);
      if (unused.contains({at, at + size})) {
        std::memcpy(&host_[at], now.data(), size);
      } else {
        store_differences(&host_[at], now.data(), before, size);
      }
      std::memcpy(before, now.data(), size);
      changed_here += size;
    }
    changed += changed_here;
  });
  if (changed >= std::max(range.size() / 8, smallest_watched)) vain_looks_ = 0;
}

}  // namespace surefoot
