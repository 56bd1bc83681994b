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

std::string DeviceInfo::name() const {
  return text(CL_DEVICE_NAME);
}

bool DeviceInfo::has_extension(std::string_view extension) const {
  return std::ranges::count(split(text(CL_DEVICE_EXTENSIONS), ' '), extension) != 0;
}

}  // namespace surefoot
