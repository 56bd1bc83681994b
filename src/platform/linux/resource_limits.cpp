#include "platform/resource_limits.hpp"

#include <fmt/core.h>
#include <sys/resource.h>

#include <cerrno>
#include <cstdlib>

#include "platform/files.hpp"

namespace surefoot::os {
namespace {

std::uint64_t soft_limit(decltype(RLIMIT_AS) resource) {
  rlimit limit{};
  const bool is_set = getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
  return is_set ? limit.rlim_cur : unlimited;
}

std::string ulimit_remark(char option, decltype(RLIMIT_AS) resource, std::string_view unit) {
  const std::uint64_t limit = soft_limit(resource);
  return limit == unlimited ? "" : fmt::format(" (ulimit -{} allows {} {})", option, limit, unit);
}

}  // namespace

std::uint64_t address_space_limit() {
  return soft_limit(RLIMIT_AS);
}

std::uint64_t file_size_limit() {
  return soft_limit(RLIMIT_FSIZE);
}

std::uint64_t mapping_count_limit() {
  constexpr std::uint64_t usual = 65530;
  const auto text = read_file("/proc/sys/vm/max_map_count", 64);
  return text ? std::strtoull(text->c_str(), nullptr, 10) : usual;
}

std::string limit_behind(int error) {
  switch (error) {
    case ENOMEM: {
      const std::string set =
          ulimit_remark('v', RLIMIT_AS, "bytes") + ulimit_remark('d', RLIMIT_DATA, "bytes");
      return set.empty() ? " (memory is short, or vm.max_map_count is reached)" : set;
    }
    case EFBIG:
      return ulimit_remark('f', RLIMIT_FSIZE, "bytes");
    case EMFILE:
      return ulimit_remark('n', RLIMIT_NOFILE, "open files");
    case EAGAIN:
      return ulimit_remark('u', RLIMIT_NPROC, "processes and threads");
    default:
      return {};
  }
}

}  // namespace surefoot::os
