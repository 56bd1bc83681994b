#include "hal/spirv_support.hpp"

#include <CL/cl.h>

#include <algorithm>

namespace surefoot::spirv {

bool is_taken_by(const DeviceInfo& device) {
  return device.text(CL_DEVICE_IL_VERSION).find("SPIR-V") != std::string::npos;
}

void remove_capability(DeviceInfo& device, std::uint32_t capability) {
  const auto found = device.answers.find(capabilities_query);
  if (found == device.answers.end()) return;
  Bytes& list = found->second;
  const Bytes unwanted = bytes_of(capability);
  for (auto at = list.begin(); list.end() - at >= std::ssize(unwanted);) {
    const auto end = at + std::ssize(unwanted);
    at = std::equal(at, end, unwanted.begin()) ? list.erase(at, end) : end;
  }
}

}  // namespace surefoot::spirv
