#include "backends/opencl/device_queries.hpp"

#include <algorithm>
#include <array>

#include "backends/opencl/opencl.hpp"
#include "hal/extensions.hpp"
#include "hal/features.hpp"
#include "hal/spirv_support.hpp"

namespace surefoot::driver {
namespace {

struct CoreQueries {
  unsigned since_version;
  cl_device_info first;
  cl_device_info last;
};

constexpr std::array<CoreQueries, 5> core_queries{{
    {0, CL_DEVICE_TYPE, CL_DEVICE_PRINTF_BUFFER_SIZE},
    {200, CL_DEVICE_IMAGE_PITCH_ALIGNMENT, CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT},
    {210, CL_DEVICE_IL_VERSION, CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS},
    {300, CL_DEVICE_EXTENSIONS_WITH_VERSION, CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT},
    {300, CL_DEVICE_OPENCL_C_FEATURES, CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED},
}};

/// The names that an answer points to, which mean nothing in another process.
Bytes names_behind(const Bytes& pointers) {
  Bytes names;
  for (std::size_t at = 0; at + sizeof(const char*) <= pointers.size(); at += sizeof(const char*)) {
    const char* name = nullptr;
    std::memcpy(static_cast<void*>(&name), &pointers[at], sizeof name);
    if (name == nullptr) continue;
    const auto* start = reinterpret_cast<const std::byte*>(name);
    names.insert(names.end(), start, start + std::strlen(name) + 1);
  }
  return names;
}

}  // namespace

DeviceInfo query_device(cl_platform_id platform, cl_device_id device) {
  DeviceInfo info;
  info.platform_name = ask_text<&Api::clGetPlatformInfo>(platform, CL_PLATFORM_NAME);
  info.platform_vendor = ask_text<&Api::clGetPlatformInfo>(platform, CL_PLATFORM_VENDOR);
  info.platform_version = ask_text<&Api::clGetPlatformInfo>(platform, CL_PLATFORM_VERSION);
  const auto keep_answer = [&](cl_device_info query) {
    if (query == CL_DEVICE_PLATFORM || query == CL_DEVICE_PARENT_DEVICE) return;
    if (auto answer = ask_bytes<&Api::clGetDeviceInfo>(device, query)) {
      const bool has_pointers = std::ranges::count(spirv::name_queries, query) != 0;
      info.answers[query] = has_pointers ? names_behind(*answer) : *std::move(answer);
    }
  };
  for (const auto& [since_version, first, last] : core_queries) {
    if (version_in(info.text(CL_DEVICE_VERSION)) < since_version) continue;
    for (cl_device_info query = first; query <= last; ++query) keep_answer(query);
  }
  for (const cl_device_info query : extension_queries(info)) keep_answer(query);
  return info;
}

}  // namespace surefoot::driver
