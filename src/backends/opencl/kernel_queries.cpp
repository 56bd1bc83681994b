#include "backends/opencl/kernel_queries.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "backends/opencl/opencl.hpp"
#include "hal/features.hpp"
#include "hal/image_names.hpp"

namespace surefoot::driver {
namespace {

constexpr cl_uint most_parameters = 8192;
constexpr std::size_t largest_tried_value = 4096;

/// The size of a built-in scalar or vector type, or 0 for any other name.
std::uint64_t size_by_name(std::string_view name) {
  using Row = std::pair<std::string_view, std::uint64_t>;
  constexpr std::array<Row, 11> scalars{{{"char", 1},
                                         {"uchar", 1},
                                         {"short", 2},
                                         {"ushort", 2},
                                         {"half", 2},
                                         {"int", 4},
                                         {"uint", 4},
                                         {"float", 4},
                                         {"long", 8},
                                         {"ulong", 8},
                                         {"double", 8}}};
  constexpr std::array<Row, 6> widths{
      {{"", 1}, {"2", 2}, {"3", 4}, {"4", 4}, {"8", 8}, {"16", 16}}};
  for (const auto& [scalar, size] : scalars) {
    if (!name.starts_with(scalar)) continue;
    const auto* width = std::ranges::find(widths, name.substr(scalar.size()), &Row::first);
    if (width != widths.end()) return size * width->second;
  }
  return 0;
}

struct ImageTypeName {
  std::string_view name;
  ImageType type;
};

constexpr auto image_type_names = std::to_array<ImageTypeName>({
    {"image1d_t", ImageType::image1d},
    {"image1d_buffer_t", ImageType::image1d_buffer},
    {"image1d_array_t", ImageType::image1d_array},
    {"image2d_t", ImageType::image2d},
    {"image2d_depth_t", ImageType::image2d},
    {"image2d_array_t", ImageType::image2d_array},
    {"image2d_array_depth_t", ImageType::image2d_array},
    {"image3d_t", ImageType::image3d},
});

class ParameterQuery {
 public:
  ParameterQuery(cl_kernel kernel, cl_uint index) : kernel_(kernel), index_(index) {}

  [[nodiscard]] Parameter describe() const {
    Parameter parameter;
    parameter.name = ask_text<&Api::clGetKernelArgInfo>(kernel_, index_, CL_KERNEL_ARG_NAME);
    parameter.type_name =
        ask_text<&Api::clGetKernelArgInfo>(kernel_, index_, CL_KERNEL_ARG_TYPE_NAME);
    parameter.type_qualifiers = number<cl_bitfield>(CL_KERNEL_ARG_TYPE_QUALIFIER);
    if (describe_object(parameter)) return parameter;
    parameter.kind = kind();
    if (parameter.kind != ParameterKind::value) return parameter;
    parameter.size = size_by_name(parameter.type_name);
    if (parameter.size == 0) describe_by_trial(parameter);
    return parameter;
  }

 private:
  template <typename Number>
  [[nodiscard]] Number number(cl_kernel_arg_info query) const {
    return ask<Number, &Api::clGetKernelArgInfo>(kernel_, index_, query).value_or(0);
  }

  [[nodiscard]] bool accepts(std::size_t size, const void* value) const {
    return call<&Api::clSetKernelArg>(kernel_, index_, size, value) == CL_SUCCESS;
  }

  /// False unless it is an image, a sampler or another of the objects that have no address.
  bool describe_object(Parameter& parameter) const {
    const std::string_view name = parameter.type_name;
    const auto* known = std::ranges::find(image_type_names, name, &ImageTypeName::name);
    const auto access = number<cl_uint>(CL_KERNEL_ARG_ACCESS_QUALIFIER);
    const bool has_access = access >= qualifier_of(ImageAccess::read_only) &&
                            access <= qualifier_of(ImageAccess::read_write);
    if (name == "sampler_t") {
      parameter.kind = ParameterKind::sampler;
    } else if ((parameter.type_qualifiers & CL_KERNEL_ARG_TYPE_PIPE) != 0 || name == "queue_t" ||
               (name.starts_with("image2d_") && name.find("_msaa_") != std::string_view::npos)) {
      parameter.kind = ParameterKind::unsupported;
    } else if (known != image_type_names.end() ||
               (has_access && !name.ends_with('*') && kind() != ParameterKind::value)) {
      parameter.kind = ParameterKind::image;
      if (known != image_type_names.end()) parameter.image.type = known->type;
      parameter.image.access =
          has_access ? static_cast<ImageAccess>(access - qualifier_of(ImageAccess::read_only))
                     : ImageAccess::read_write;
    } else {
      return false;
    }
    return true;
  }

  /// For what looks like a value, but has the name of a typedef or none.
  void describe_by_trial(Parameter& parameter) const {
    const void* const null_handle = nullptr;
    const cl_int status =
        call<&Api::clSetKernelArg>(kernel_, index_, sizeof null_handle, &null_handle);
    if (status == CL_INVALID_SAMPLER) {
      parameter.kind = ParameterKind::sampler;
    } else if (status == CL_INVALID_MEM_OBJECT) {
      parameter.kind = ParameterKind::image;
      parameter.image.access = ImageAccess::read_write;
    } else {
      parameter.size = size_by_trial();
    }
  }

  [[nodiscard]] ParameterKind kind() const {
    switch (number<cl_uint>(CL_KERNEL_ARG_ADDRESS_QUALIFIER)) {
      case CL_KERNEL_ARG_ADDRESS_GLOBAL:
        return ParameterKind::global;
      case CL_KERNEL_ARG_ADDRESS_CONSTANT:
        return ParameterKind::constant;
      case CL_KERNEL_ARG_ADDRESS_LOCAL:
        return ParameterKind::local;
      case CL_KERNEL_ARG_ADDRESS_PRIVATE:
        return ParameterKind::value;
      default:  // Only pointers may be null, and only local ones may then have any size.
        if (!accepts(sizeof(cl_mem), nullptr)) return ParameterKind::value;
        return accepts(2 * sizeof(cl_mem), nullptr) ? ParameterKind::local : ParameterKind::global;
    }
  }

  /// 0 if the driver accepts no size, or several.
  [[nodiscard]] std::uint64_t size_by_trial() const {
    static const Bytes zeros(2 * largest_tried_value);
    const auto fits = [&](std::size_t size) { return accepts(size, zeros.data()); };
    for (std::size_t size = 1; size <= largest_tried_value; ++size) {
      if (!fits(size)) continue;
      const bool fits_padded = size % 3 == 0 && fits(size / 3 * 4);
      return fits(size + 1) || fits(2 * size) || fits_padded ? 0 : size;
    }
    return 0;
  }

  cl_kernel kernel_;
  cl_uint index_;
};

/// An older driver's table may end before that slot.
bool has_core_sub_group_query(cl_device_id device) {
  return version_in(ask_text<&Api::clGetDeviceInfo>(device, CL_DEVICE_VERSION)) >= 210;
}

std::uint32_t fixed_sub_group_size(cl_kernel kernel, cl_device_id device, const KernelInfo& info) {
  const auto size_in = [&](const std::array<std::uint64_t, 3>& group) {
    const auto answer = ask_about(
        kernel, device,
        {{.grid = {.dimensions = 3, .local = group}}, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE});
    return answer.empty() ? 0 : static_cast<std::uint32_t>(answer[0]);
  };
  if (info.required_group_size[0] != 0) return size_in(info.required_group_size);
  const std::uint32_t in_widest = size_in({info.max_group_size, 1, 1});
  return in_widest == size_in({1, 1, 1}) ? in_widest : 0;
}

}  // namespace

Result<KernelInfo> query_kernel(cl_kernel kernel, const VendorDevice& vendor) {
  cl_device_id device = vendor.handle;
  KernelInfo info;
  info.name = ask_text<&Api::clGetKernelInfo>(kernel, CL_KERNEL_FUNCTION_NAME);
  const auto count = ask<cl_uint, &Api::clGetKernelInfo>(kernel, CL_KERNEL_NUM_ARGS);
  if (info.name.empty() || !count || *count > most_parameters) {
    return Error{Fault::device, CL_OUT_OF_RESOURCES, "clGetKernelInfo does not describe a kernel"};
  }
  info.attributes = ask_text<&Api::clGetKernelInfo>(kernel, CL_KERNEL_ATTRIBUTES);

  const auto number = [&](cl_kernel_work_group_info query) {
    return ask<std::uint64_t, &Api::clGetKernelWorkGroupInfo>(kernel, device, query).value_or(0);
  };
  info.max_group_size = std::max<std::uint64_t>(number(CL_KERNEL_WORK_GROUP_SIZE), 1);
  info.preferred_group_multiple =
      std::max<std::uint64_t>(number(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE), 1);
  info.local_memory = number(CL_KERNEL_LOCAL_MEM_SIZE);  // Before a trial sets a local argument.
  info.private_memory = number(CL_KERNEL_PRIVATE_MEM_SIZE);
  if (const auto required = ask<std::array<std::uint64_t, 3>, &Api::clGetKernelWorkGroupInfo>(
          kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE)) {
    info.required_group_size = *required;
  }
  if (has_sub_groups(vendor.info)) info.sub_group_size = fixed_sub_group_size(kernel, device, info);
  for (cl_uint index = 0; index < *count; ++index) {
    info.parameters.push_back(ParameterQuery(kernel, index).describe());
  }
  return info;
}

std::vector<std::uint64_t> ask_about(cl_kernel kernel, cl_device_id device, const Query& query) {
  const Grid& grid = query.launch.grid;
  const bool wants_sizes = query.question == CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT;
  std::vector<std::uint64_t> answer(wants_sizes ? grid.dimensions : 1);
  const std::span output = std::as_writable_bytes(std::span(answer));
  std::span<const std::uint64_t> input;
  if (wants_sizes) input = {&query.sub_groups, 1};
  if (grid.local) input = std::span(*grid.local).first(grid.dimensions);
  const auto succeeds = [&](auto function) {
    return function(kernel, device, query.question, input.size_bytes(), input.data(), output.size(),
                    output.data(), nullptr) == CL_SUCCESS;
  };
  const bool is_answered =
      query.question == CL_KERNEL_SPILL_MEM_SIZE_INTEL
          ? call<&Api::clGetKernelWorkGroupInfo>(kernel, device, query.question, output.size(),
                                                 output.data(), nullptr) == CL_SUCCESS
          : succeeds(has_core_sub_group_query(device)
                         ? function_of<&Api::clGetKernelSubGroupInfo>(kernel)
                         : function_of<&Api::clGetKernelSubGroupInfoKHR>(kernel));
  return is_answered ? answer : std::vector<std::uint64_t>();
}

std::vector<std::uint64_t> suggested_local_size(cl_kernel kernel, cl_platform_id platform,
                                                cl_command_queue queue, const Grid& grid) {
  const auto suggest = reinterpret_cast<clGetKernelSuggestedLocalWorkSizeKHR_fn>(
      call<&Api::clGetExtensionFunctionAddressForPlatform>(platform,
                                                           "clGetKernelSuggestedLocalWorkSizeKHR"));
  std::vector<std::uint64_t> local{1, 1, 1};
  if (suggest == nullptr || suggest(queue, kernel, grid.dimensions, grid.offset.data(),
                                    grid.global.data(), local.data()) != CL_SUCCESS) {
    return {};
  }
  return local;
}

}  // namespace surefoot::driver
