#include "backends/opencl/program.hpp"

#include "backends/opencl/empty_kernels.hpp"
#include "backends/opencl/kernel_queries.hpp"
#include "support/overloaded.hpp"

namespace surefoot::driver {
namespace {

constexpr cl_uint most_kernels = 1 << 16;

Result<void> set_argument(cl_kernel kernel, cl_uint index, const Argument& argument,
                          Buffers& buffers, Images& images) {
  const auto set = [&](std::size_t size, const void* value) {
    return check("clSetKernelArg", call<&Api::clSetKernelArg>(kernel, index, size, value));
  };
  const auto set_buffer = [&](cl_mem buffer) { return set(sizeof buffer, &buffer); };
  const auto* memory = std::get_if<BufferArgument>(&argument);
  if (const void* pointer = memory != nullptr ? buffers.pointer_for(*memory) : nullptr) {
    return check("clSetKernelArgSVMPointer",
                 call<&Api::clSetKernelArgSVMPointer>(kernel, index, pointer));
  }
  return std::visit(
      Overloaded{
          [&](const NullArgument&) { return set_buffer(nullptr); },
          [&](const ValueArgument& value) { return set(value.bytes.size(), value.bytes.data()); },
          [&](const LocalArgument& local) {
            // Only OpenCL 3.1 allows none.
            return set(std::max<std::uint64_t>(local.size, 1), nullptr);
          },
          [&](const SamplerArgument& wanted) {
            const auto sampler = images.sampler(wanted.sampler);
            return sampler ? set(sizeof(cl_sampler), &*sampler) : sampler.error();
          },
          [&](const auto& buffer_or_image) {
            const auto view = buffers.view(buffer_or_image);
            return view ? set_buffer(*view) : view.error();
          },
      },
      argument);
}

}  // namespace

Result<std::vector<KernelInfo>> VendorProgram::load_kernels(const VendorDevice& device) {
  const auto create_kernels = [&](auto... outputs) {
    return check("clCreateKernelsInProgram",
                 call<&Api::clCreateKernelsInProgram>(handle_.get(), outputs...));
  };
  cl_uint count = 0;
  SUREFOOT_TRY(create_kernels(0, nullptr, &count));
  if (count > most_kernels) {
    return make_error(Fault::device, CL_OUT_OF_RESOURCES, "the driver claims {} kernels", count);
  }
  std::vector<cl_kernel> handles(count);
  if (count != 0) SUREFOOT_TRY(create_kernels(count, handles.data(), nullptr));
  std::erase(handles, nullptr);

  std::vector<KernelInfo> descriptions;
  for (cl_kernel handle : handles) {
    Kernel kernel{OwnedKernel(handle)};
    auto info = query_kernel(handle, device);
    SUREFOOT_TRY(info);
    if (info->parameters.size() == 1 && info->parameters[0].name == spare_parameter) {
      const cl_int unused = 0;
      SUREFOOT_TRY(
          check("clSetKernelArg", call<&Api::clSetKernelArg>(handle, 0, sizeof unused, &unused)));
      info->parameters.clear();
    }
    kernel.required_group_size = info->required_group_size;
    kernels_.emplace(info->name, std::move(kernel));
    descriptions.push_back(*std::move(info));
  }
  return descriptions;
}

Result<void> VendorProgram::set_arguments(Buffers& buffers, Images& images, const Launch& launch) {
  const auto found = kernels_.find(launch.kernel);
  if (found == kernels_.end()) {
    return make_error(Fault::device, CL_INVALID_KERNEL_NAME, "the driver built no kernel {}",
                      launch.kernel);
  }
  Kernel& kernel = found->second;
  next_ = &kernel;
  const std::uint64_t trims = buffers.trim();
  if (std::exchange(kernel.trims, trims) != trims) kernel.arguments.clear();
  kernel.arguments.resize(launch.arguments.size());
  for (cl_uint index = 0; index < launch.arguments.size(); ++index) {
    const Argument& wanted = launch.arguments[index];
    std::optional<Argument>& held = kernel.arguments[index];
    if (held == wanted) continue;
    const auto set = set_argument(kernel.handle.get(), index, wanted, buffers, images);
    if (!set) return set.error().during("argument {}", index);
    held = wanted;
  }
  if (kernel.reachable != launch.reachable) {
    SUREFOOT_TRY(buffers.svm().declare(kernel.handle.get(), launch.reachable.get()));
    kernel.reachable = launch.reachable;
  }
  return {};
}

Result<void> VendorProgram::enqueue(cl_command_queue queue, const Launch& launch,
                                    OwnedEvent* event) {
  const Kernel& kernel = *next_;
  const Grid& grid = launch.grid;
  const bool has_offset = grid.offset != decltype(grid.offset){};
  const std::size_t* local = grid.local ? grid.local->data() : nullptr;
  if (local == nullptr && kernel.required_group_size[0] != 0) {
    local = kernel.required_group_size.data();
  }
  cl_event made = nullptr;
  const cl_int status = call<&Api::clEnqueueNDRangeKernel>(
      queue, kernel.handle.get(), grid.dimensions, has_offset ? grid.offset.data() : nullptr,
      grid.global.data(), local, 0, nullptr, event != nullptr ? &made : nullptr);
  if (status != CL_SUCCESS || (event != nullptr && made == nullptr)) {
    return call_error("clEnqueueNDRangeKernel", status);
  }
  if (event != nullptr) event->reset(made);
  return {};
}

std::vector<std::uint64_t> VendorProgram::ask(const VendorDevice& device, cl_command_queue queue,
                                              Buffers& buffers, Images& images,
                                              const Query& query) {
  const auto found = kernels_.find(query.launch.kernel);
  if (found == kernels_.end()) return {};
  cl_kernel kernel = found->second.handle.get();
  if (query.question != Query::suggested_local_size) return ask_about(kernel, device.handle, query);
  // Some drivers want every argument set, and choose by the local memory that those take.
  static_cast<void>(set_arguments(buffers, images, query.launch));
  return suggested_local_size(kernel, device.platform, queue, query.launch.grid);
}

}  // namespace surefoot::driver
