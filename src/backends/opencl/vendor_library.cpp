#include "backends/opencl/vendor_library.hpp"

#include "backends/opencl/device_queries.hpp"
#include "backends/opencl/driver_backend.hpp"
#include "backends/opencl/images.hpp"
#include "backends/opencl/opencl.hpp"
#include "backends/opencl/quirks.hpp"
#include "platform/library.hpp"
#include "support/log.hpp"

namespace surefoot::driver {
namespace {

constexpr cl_uint most_handles = 256;
constexpr const char* entry_point = "clIcdGetPlatformIDsKHR";

/// The handles of a function that is asked first for their number, and then for them.
/// `none` is the status with which it says that it has none, besides the specification's two.
template <typename Handle, typename Lister>
Result<std::vector<Handle>> list_handles(std::string_view function, const Lister& list,
                                         cl_int none = CL_DEVICE_NOT_FOUND) {
  cl_uint count = 0;
  const cl_int status = list(0, nullptr, &count);
  if (status == CL_PLATFORM_NOT_FOUND_KHR || status == CL_DEVICE_NOT_FOUND || status == none) {
    return std::vector<Handle>();
  }
  SUREFOOT_TRY(check(function, status));
  if (count > most_handles) {
    return make_error(Fault::device, CL_OUT_OF_RESOURCES, "{} claims {} results; the limit is {}",
                      function, count, most_handles);
  }
  std::vector<Handle> handles(count);
  if (count != 0) SUREFOOT_TRY(check(function, list(count, handles.data(), nullptr)));
  std::erase(handles, nullptr);
  return handles;
}

class VendorLibrary : public DeviceSource {
 public:
  VendorLibrary(clIcdGetPlatformIDsKHR_fn list_platforms, cl_int no_platform)
      : list_platforms_(list_platforms), no_platform_(no_platform) {}

  Result<std::vector<DeviceInfo>> list() override {
    const auto platforms = list_handles<cl_platform_id>(entry_point, list_platforms_, no_platform_);
    SUREFOOT_TRY(platforms);
    Result<void> outcome;
    for (cl_platform_id platform : *platforms) {
      if (auto added = add_devices_of(platform); !added) outcome = added;
    }
    if (devices_.empty()) SUREFOOT_TRY(outcome);  // One bad platform does not hide the others.
    std::vector<DeviceInfo> descriptions;
    descriptions.reserve(devices_.size());
    for (const VendorDevice& device : devices_) descriptions.push_back(device.info);
    return descriptions;
  }

  Result<std::unique_ptr<Backend>> open(std::size_t index, const Settings& settings,
                                        Doorbell& doorbell, Executor& /*executor*/) override {
    auto context = open_context(devices_.at(index));
    SUREFOOT_TRY(context);
    context_ = *std::move(context);
    DeviceInfo& info = devices_[index].info;
    pins_ = info.pins_host_memory;
    if (info.get<cl_bool>(CL_DEVICE_IMAGE_SUPPORT) != CL_FALSE) {
      set_image_formats(info, query_image_formats(context_.get()));
    }
    return make_backend(devices_[index], context_.get(), settings, doorbell);
  }

  std::shared_ptr<void> pin(std::span<std::byte> memory) override {
    if (!pins_) return {};
    auto buffer = create<OwnedBuffer, &Api::clCreateBuffer>("clCreateBuffer", context_.get(),
                                                            CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR,
                                                            memory.size(), memory.data());
    if (buffer) return *std::move(buffer);
    log(LogLevel::info, "memory is not pinned: {}", buffer.error().message);
    return {};
  }

 private:
  Result<void> add_devices_of(cl_platform_id platform) {
    const auto devices = list_handles<cl_device_id>("clGetDeviceIDs", [&](auto... outputs) {
      return call<&Api::clGetDeviceIDs>(platform, CL_DEVICE_TYPE_ALL, outputs...);
    });
    SUREFOOT_TRY(devices);
    for (cl_device_id device : *devices) {
      DeviceInfo info = query_device(platform, device);
      info.pins_host_memory = quirks_of(info).pins_host_pointers;
      devices_.push_back({platform, device, std::move(info)});
    }
    return {};
  }

  clIcdGetPlatformIDsKHR_fn list_platforms_;
  cl_int no_platform_;
  std::vector<VendorDevice> devices_;
  OwnedContext context_;
  bool pins_ = false;
};

Error refusal(const std::string& name, std::string_view reason) {
  return make_error(Fault::device, CL_DEVICE_NOT_AVAILABLE, "{} is {}", name, reason);
}

Result<void*> find_entry_point(const os::Library& library, const std::string& name) {
  if (library.own_symbol("surefoot_icd_marker") != nullptr) {
    return refusal(name, "Surefoot's own ICD, not a vendor's driver");
  }
  void* address = library.own_symbol(entry_point);
  // This comes before any call, since the first one makes a loader load every driver.
  if (address == nullptr && library.linked_name().starts_with("libOpenCL")) {
    return refusal(name, "an ICD loader, not a vendor's driver");
  }
  if (void* lookup = library.symbol("clGetExtensionFunctionAddress")) {
    void* offered = reinterpret_cast<cl_api_clGetExtensionFunctionAddress>(lookup)(entry_point);
    if (offered != nullptr) return offered;
  }
  if (address != nullptr) return address;
  return refusal(name, fmt::format("not an OpenCL driver: it has no {}", entry_point));
}

}  // namespace

Result<std::unique_ptr<DeviceSource>> load_vendor_library(const std::string& name) {
  const auto library = os::Library::open(name);
  SUREFOOT_TRY(library);
  const auto address = find_entry_point(*library, name);
  SUREFOOT_TRY(address);
  return std::make_unique<VendorLibrary>(reinterpret_cast<clIcdGetPlatformIDsKHR_fn>(*address),
                                         quirks_of_library(name).absent_means_out_of_memory
                                             ? CL_OUT_OF_HOST_MEMORY
                                             : CL_PLATFORM_NOT_FOUND_KHR);
}

}  // namespace surefoot::driver
