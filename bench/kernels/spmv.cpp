#include "kernel.hpp"

namespace bench {
namespace {

constexpr const char* spmv_source = R"(
#define GROUP 32
kernel void spmv(global float* y, global const int* starts, global const int* columns,
                 global const float* values, global const float* x) {
  local float part[GROUP];
  int row = get_group_id(0), lid = get_local_id(0);
  float sum = 0.0f;
  for (int j = starts[row] + lid; j < starts[row + 1]; j += GROUP) sum += values[j] * x[columns[j]];
  part[lid] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int stride = GROUP / 2; stride > 0; stride >>= 1) {
    if (lid < stride) part[lid] += part[lid + stride];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (lid == 0) y[row] = part[0];
})";

void spmv(Kernel& kernel, int scale) {
  const size_t rows = 20'000 * scale;
  auto starts = random_values<int>(rows + 1, 10, 250, 1);
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0);
  const auto x = random_values<float>(100'000, 0, 1, 2);
  const auto columns = random_values<int>(starts.back(), 0, double(x.size()), 3);
  const auto values = random_values<float>(starts.back(), 0, 1, 4);
  cl_mem y = kernel.output<float>(rows, {1e-5}, [=](size_t row) {
    double sum = 0;
    for (int j = starts[row]; j < starts[row + 1]; ++j) sum += double(values[j]) * x[columns[j]];
    return sum;
  });
  kernel.configure({{rows * 32}, {32}}, y, kernel.input(starts), kernel.input(columns),
                   kernel.input(values), kernel.input(x));
}

const Registration spmv_job =
    kernel_job("spmv", "sparse product, a group per row", spmv_source, spmv);

}  // namespace
}  // namespace bench
