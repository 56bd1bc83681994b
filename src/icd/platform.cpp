#include "icd/platform.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <vector>

#include "hal/features.hpp"
#include "icd/answer.hpp"
#include "icd/dispatch.hpp"
#include "icd/offered_device.hpp"
#include "platform/fork.hpp"
#include "support/log.hpp"

namespace surefoot::icd {
namespace {

using PlatformList = std::vector<std::shared_ptr<Platform>>;

constinit std::atomic<const PlatformList*> known_platforms{nullptr};  // Never freed.
constinit std::mutex search_mutex;

// A search takes seconds and starts processes, so a fork cannot wait for it. The child of a fork
// that falls during one searches again.
const os::ForkHandlers abandon_search(nullptr, nullptr, [] { std::construct_at(&search_mutex); });

PlatformList find_platforms() {
  auto offers = find_offers();
  if (!offers) {
    log_text(LogLevel::warn, offers.error().message);
    return {};
  }
  PlatformList list;
  for (Offer& offer : *offers) {
    offer.device = offered_device(offer.device);
    const auto known = std::ranges::find_if(list, [&](const auto& platform) {
      return platform->first_offer().driver == offer.driver &&
             platform->first_offer().platform_name == offer.platform_name;
    });
    Platform& platform = known != list.end() ? **known : *list.emplace_back(create<Platform>());
    platform.devices.push_back(create<Device>(platform.handle(), std::move(offer)));
  }
  return list;
}

void get_platform_ids(cl_uint capacity, cl_platform_id* list, cl_uint* count) {
  require_room_for_list(capacity, list, count);
  const auto all = platforms();
  if (count != nullptr) *count = all.size();
  require(!all.empty(), CL_PLATFORM_NOT_FOUND_KHR, "there is no device to offer");
  if (list == nullptr) return;
  for (std::size_t index = 0; index < all.size() && index < capacity; ++index) {
    list[index] = all[index]->handle();
  }
}

/// A description whose lists have the extensions that all of the platform's devices have.
DeviceInfo extensions_of(const Platform& platform) {
  DeviceInfo common = platform.first_offer().device;
  std::string names = "cl_khr_icd";
  for (const std::string& name : Features::of(common).extensions()) {
    const auto has_it = [&](const auto& one) { return one->offer.device.has_extension(name); };
    if (std::ranges::all_of(platform.devices, has_it)) names.append(" ").append(name);
  }
  common.set_text(CL_DEVICE_EXTENSIONS, names);
  Features::of(common).describe(common);
  return common;
}

void get_platform_info(cl_platform_id handle, cl_platform_info query, size_t capacity, void* value,
                       size_t* size) {
  const auto platform = checked<Platform>(handle);
  const DeviceInfo& device = platform->first_offer().device;
  const Answer answer(capacity, value, size);
  switch (query) {
    case CL_PLATFORM_PROFILE:
      return answer.text(device.text(CL_DEVICE_PROFILE));
    case CL_PLATFORM_VERSION:
      return answer.text(device.platform_version);
    case CL_PLATFORM_NAME:
      return answer.text(platform->first_offer().platform_name);
    case CL_PLATFORM_VENDOR:
      return answer.text(device.platform_vendor);
    case CL_PLATFORM_EXTENSIONS:
      return answer.text(extensions_of(*platform).text(CL_DEVICE_EXTENSIONS));
    case CL_PLATFORM_EXTENSIONS_WITH_VERSION:
      return answer.bytes(extensions_of(*platform).answers.at(CL_DEVICE_EXTENSIONS_WITH_VERSION));
    case CL_PLATFORM_NUMERIC_VERSION:
      return answer.value<cl_version>(numeric_version(version_in(device.platform_version)));
    case CL_PLATFORM_HOST_TIMER_RESOLUTION:
      return answer.value<cl_ulong>(1);
    case CL_PLATFORM_ICD_SUFFIX_KHR:
      return answer.text("Surefoot");
    default:
      refuse_query(query);
  }
}

void get_device_ids(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                    cl_device_id* list, cl_uint* count) {
  validate(platform);
  require_room_for_list(capacity, list, count);
  if (count != nullptr) *count = 0;
  const Devices devices = devices_of_type(platform, type);
  if (count != nullptr) *count = devices.size();
  for (std::size_t index = 0; list != nullptr && index < devices.size() && index < capacity;
       ++index) {
    list[index] = devices[index]->handle();
  }
}

/// The compilers live in workers, so the program's process has nothing to unload.
void unload_compiler() {}

}  // namespace

std::span<const std::shared_ptr<Platform>> platforms() {
  if (known_platforms == nullptr) {
    const std::scoped_lock lock(search_mutex);
    if (known_platforms == nullptr) known_platforms = new PlatformList(find_platforms());
  }
  return *known_platforms;
}

Devices devices_of_type(cl_platform_id platform, cl_device_type type) {
  constexpr cl_device_type known = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU |
                                   CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR |
                                   CL_DEVICE_TYPE_CUSTOM;
  require((type & known) != 0 && ((type & ~known) == 0 || (type & known) == known),
          CL_INVALID_DEVICE_TYPE, "{:#x} is no type of device", type);
  for (const auto& candidate : platforms()) {
    if (platform != nullptr && candidate->handle() != platform) continue;
    Devices found;
    for (const auto& device : candidate->devices) {
      const bool is_default = device == candidate->devices.front();
      const cl_device_type own = device->offer.device.get<cl_device_type>(CL_DEVICE_TYPE) |
                                 (is_default ? CL_DEVICE_TYPE_DEFAULT : 0);
      if ((type & own) != 0) found.push_back(device);
    }
    if (!found.empty()) return found;
  }
  refuse(CL_DEVICE_NOT_FOUND, "there is no device of type {:#x}", type);
}

void add_platform_calls(cl_icd_dispatch& table) {
  SUREFOOT_OFFER(table, clGetPlatformIDs, get_platform_ids);
  SUREFOOT_OFFER(table, clGetPlatformInfo, get_platform_info);
  SUREFOOT_OFFER(table, clGetDeviceIDs, get_device_ids);
  SUREFOOT_OFFER(table, clUnloadCompiler, unload_compiler);
  SUREFOOT_OFFER(table, clUnloadPlatformCompiler, validate<cl_platform_id>);
}

}  // namespace surefoot::icd
