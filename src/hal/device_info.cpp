#include "hal/device_info.hpp"

#include <CL/cl.h>

#include <algorithm>

#include "support/text.hpp"

namespace surefoot {

std::string DeviceInfo::text(std::uint32_t query) const {
  const auto found = answers.find(query);
  if (found == answers.end()) return {};
  const Bytes& bytes = found->second;
  const auto length = std::ranges::find(bytes, std::byte{0}) - bytes.begin();
  return {reinterpret_cast<const char*>(bytes.data()), static_cast<std::size_t>(length)};
}

void DeviceInfo::set_text(std::uint32_t query, std::string_view value) {
  Bytes& bytes = answers[query] = Bytes(value.size() + 1);
  value.copy(reinterpret_cast<char*>(bytes.data()), value.size());
}

std::vector<NamedVersion> DeviceInfo::names(std::uint32_t query) const {
  std::vector<NamedVersion> list;
  const auto found = answers.find(query);
  if (found == answers.end()) return list;
  cl_name_version item{};
  for (std::size_t at = 0; at + sizeof item <= found->second.size(); at += sizeof item) {
    std::memcpy(&item, &found->second[at], sizeof item);
    list.push_back({{item.name, strnlen(item.name, sizeof item.name)}, item.version});
  }
  return list;
}

void DeviceInfo::set_names(std::uint32_t query, const std::vector<NamedVersion>& list) {
  Bytes& bytes = answers[query] = Bytes();
  for (const auto& [name, version] : list) {
    cl_name_version item{version, {}};
    name.copy(item.name, sizeof item.name - 1);
    std::ranges::copy(bytes_of(item), std::back_inserter(bytes));
  }
}

std::string DeviceInfo::name() const {
  return text(CL_DEVICE_NAME);
}

bool DeviceInfo::has_extension(std::string_view extension) const {
  return std::ranges::count(split(text(CL_DEVICE_EXTENSIONS), ' '), extension) != 0;
}

bool DeviceInfo::has_own_memory() const {
  return answers.contains(CL_DEVICE_HOST_UNIFIED_MEMORY) &&
         get<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY) == CL_FALSE;
}

bool DeviceInfo::starts_as_zeros(std::uint64_t size) const {
  constexpr std::uint64_t largest_cleared_on_host = std::uint64_t{64} << 20;
  return shares_host_memory || size <= largest_cleared_on_host || has_own_memory();
}

}  // namespace surefoot
