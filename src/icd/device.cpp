#include "icd/device.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "hal/features.hpp"
#include "hal/spirv_support.hpp"
#include "icd/answer.hpp"
#include "icd/dispatch.hpp"

namespace surefoot::icd {
namespace {

/// They point into `names`. One that lacks its closing zero is left out.
std::vector<const char*> pointers_to(const Bytes& names) {
  std::vector<const char*> pointers;
  for (auto start = names.begin();; ++start) {
    const auto end = std::find(start, names.end(), std::byte{0});
    if (end == names.end()) return pointers;
    pointers.push_back(reinterpret_cast<const char*>(&*std::exchange(start, end)));
  }
}

void get_device_info(cl_device_id handle, cl_device_info query, size_t capacity, void* value,
                     size_t* size) {
  const auto device = checked<Device>(handle);
  const Answer answer(capacity, value, size);
  if (query == CL_DEVICE_PLATFORM) return answer.value<cl_platform_id>(device->platform);
  const auto& answers = device->offer.device.answers;
  const auto found = answers.find(query);
  if (found == answers.end() || query == image_formats_query) refuse_query(query);
  if (std::ranges::count(spirv::name_queries, query) != 0)
    return answer.list(pointers_to(found->second));
  answer.bytes(found->second);
}

/// Profiling times are on the host's clock, so that is every device's too.
void get_device_and_host_timer(cl_device_id device, cl_ulong* on_device, cl_ulong* on_host) {
  validate(device);
  require(on_device != nullptr && on_host != nullptr, CL_INVALID_VALUE,
          "there is nowhere to put the time");
  *on_device = *on_host = now_ns();
}

void get_host_timer(cl_device_id device, cl_ulong* on_host) {
  get_device_and_host_timer(device, on_host, on_host);
}

}  // namespace

Limits::Limits(const DeviceInfo& device)
    : buffer_size(device.get<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE)),
      buffer_alignment(device.get<cl_uint>(CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8),
      local_memory(device.get<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE)),
      parameter_size(device.get<size_t>(CL_DEVICE_MAX_PARAMETER_SIZE)),
      group_size(device.get<size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE)),
      group_sides(device.get<std::array<std::uint64_t, 3>>(CL_DEVICE_MAX_WORK_ITEM_SIZES)),
      largest_index(device.get<cl_uint>(CL_DEVICE_ADDRESS_BITS) == 32
                        ? std::numeric_limits<std::uint32_t>::max()
                        : std::numeric_limits<std::uint64_t>::max()),
      least_local_argument(version_in(device.platform_version) >= 310 ? 0 : 1) {}

bool Device::is_like(const Device& other) const {
  return std::ranges::all_of(std::array{CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DEVICE_EXTENSIONS,
                                        CL_DEVICE_LOCAL_MEM_SIZE, CL_DEVICE_MAX_WORK_GROUP_SIZE},
                             [&](cl_device_info query) {
                               return offer.device.answers.at(query) ==
                                      other.offer.device.answers.at(query);
                             });
}

void add_device_calls(cl_icd_dispatch& table) {
  SUREFOOT_OFFER(table, clGetDeviceInfo, get_device_info);
  SUREFOOT_OFFER(table, clGetDeviceAndHostTimer, get_device_and_host_timer);
  SUREFOOT_OFFER(table, clGetHostTimer, get_host_timer);
  // Only sub-devices count references.
  SUREFOOT_OFFER(table, clRetainDevice, validate<cl_device_id>);
  SUREFOOT_OFFER(table, clReleaseDevice, validate<cl_device_id>);
  SUREFOOT_OFFER(table, clRetainDeviceEXT, validate<cl_device_id>);
  SUREFOOT_OFFER(table, clReleaseDeviceEXT, validate<cl_device_id>);
}

}  // namespace surefoot::icd
