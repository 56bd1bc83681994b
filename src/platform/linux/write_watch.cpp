// Asynchronous write protection by userfaultfd, read with PAGEMAP_SCAN. Both came with Linux 6.7.

#include "platform/write_watch.hpp"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <fstream>
#include <sstream>
#include <string>

namespace surefoot::os {
namespace {

// The kernel's interface, which older headers lack.
constexpr std::uint64_t protects_unpopulated = 1U << 13;
constexpr std::uint64_t protects_asynchronously = 1U << 15;
constexpr std::uint64_t protect_matching = 1U << 0;
constexpr std::uint64_t fail_if_unwatched = 1U << 1;
constexpr std::uint64_t page_is_written = 1U << 1;

struct PageRegion {
  std::uint64_t start, end, categories;
};

struct ScanRequest {
  std::uint64_t size, flags, start, end, walk_end, regions, region_count, max_pages;
  std::uint64_t category_inverted, category_mask, category_anyof_mask, return_mask;
};

constexpr unsigned long pagemap_scan = _IOWR('f', 16, ScanRequest);

uffdio_range range_of(WriteWatch::Pages pages) {
  return {reinterpret_cast<std::uintptr_t>(pages.data()), pages.size()};
}

bool is_private_and_anonymous(uffdio_range range) {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    std::istringstream fields(line);
    fields.imbue(std::locale::classic());
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    char dash = 0;
    std::string rights;
    std::string skipped;
    std::string inode;
    fields >> std::hex >> begin >> dash >> end >> rights >> skipped >> skipped >> inode;
    if (end <= range.start) continue;
    if (!rights.ends_with('p') || inode != "0") return false;
    if (end >= range.start + range.len) return true;
  }
  return false;
}

/// A network card writes to pages that were pinned for it without a fault. Pinning one is a fault.
bool may_have_pinned_pages() {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("VmPin:")) return line.find_first_of("123456789") != std::string::npos;
  }
  return true;
}

}  // namespace

bool WriteWatch::open() {
  if (!std::exchange(has_tried_, true)) {
    faults_ =
        Descriptor(static_cast<int>(syscall(SYS_userfaultfd, O_CLOEXEC | UFFD_USER_MODE_ONLY)));
    uffdio_api api{.api = UFFD_API, .features = protects_asynchronously | protects_unpopulated};
    if (faults_ && ioctl(faults_.get(), UFFDIO_API, &api) == 0) {
      page_map_ = Descriptor(::open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC));
    }
  }
  return static_cast<bool>(page_map_);
}

bool WriteWatch::add(Pages pages) {
  const std::byte* end = pages.data() + pages.size();
  const auto next = begins_.upper_bound(pages.data());
  if (next != begins_.end() && next->second < end) return false;
  uffdio_register request{.range = range_of(pages), .mode = UFFDIO_REGISTER_MODE_WP};
  if (!open() || !is_private_and_anonymous(request.range) ||
      ioctl(faults_.get(), UFFDIO_REGISTER, &request) != 0) {
    return false;
  }
  begins_[end] = pages.data();
  return true;
}

void WriteWatch::remove(Pages pages) {
  uffdio_range range = range_of(pages);
  ioctl(faults_.get(), UFFDIO_UNREGISTER, &range);
  begins_.erase(pages.data() + pages.size());
}

std::optional<std::vector<WriteWatch::Pages>> WriteWatch::written(Pages pages, bool reset) const {
  const uffdio_range range = range_of(pages);
  std::array<PageRegion, 128> regions{};
  ScanRequest request{
      .size = sizeof request,
      .flags = fail_if_unwatched | (reset && !may_have_pinned_pages() ? protect_matching : 0),
      .start = range.start,
      .end = range.start + range.len,
      .regions = reinterpret_cast<std::uintptr_t>(regions.data()),
      .region_count = regions.size(),
      .category_mask = page_is_written,
      .return_mask = page_is_written};
  std::vector<Pages> found;
  for (; request.start < request.end; request.start = request.walk_end) {
    const int count = ioctl(page_map_.get(), pagemap_scan, &request);
    if (count < 0) return std::nullopt;
    for (const PageRegion& region : std::span(regions).first(count)) {
      found.push_back(pages.subspan(region.start - range.start, region.end - region.start));
    }
  }
  return found;
}

}  // namespace surefoot::os
