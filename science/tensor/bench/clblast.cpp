// CLBlast's matrix product on the first device, for tensor_jobs.py.

#include <clblast_c.h>

#include <cmath>
#include <stdexcept>
#include <vector>

#include "serve.hpp"

namespace {

void check(int status) {
  if (status != 0) throw std::runtime_error("OpenCL or CLBlast gave " + std::to_string(status));
}

cl_device_id first_device() {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  check(clGetPlatformIDs(1, &platform, nullptr));
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
  return device;
}

}  // namespace

int main() {
  constexpr std::size_t side = bench::matmul_side;
  cl_device_id device = first_device();
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
  std::vector<float> values(side * side);
  const std::size_t bytes = values.size() * sizeof(float);
  std::vector<cl_mem> matrices;
  for (const std::int64_t factor : bench::factors) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = static_cast<float>(i * factor % bench::period) / 1024 - 0.25F;
    }
    matrices.push_back(
        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, values.data(), nullptr));
  }
  const auto multiply = [&] {
    check(CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, side, side,
                       side, 1, matrices[0], 0, side, matrices[1], 0, side, 0, matrices[2], 0, side,
                       &queue, nullptr));
  };
  const auto checksum = [&] {
    check(clEnqueueReadBuffer(queue, matrices[2], CL_TRUE, 0, bytes, values.data(), 0, nullptr,
                              nullptr));
    double total = 0;
    for (const float value : values) total += std::abs(value);
    return total;
  };
  bench::serve("CLBlast", {{"matmul", multiply}}, [&] { check(clFinish(queue)); }, checksum);
}
