// Usage: surefoot-bench-tensor SIDE. The jobs are those of tensor_jobs.py.

#include <surefoot/tensor.hpp>

#include "serve.hpp"

int main(int count, char** arguments) {
  using surefoot::Tensor;
  using surefoot::tensor::Index;
  const Index side = count > 1 ? std::stol(arguments[1]) : 4096;
  const surefoot::Context context;
  const auto input = [&](int which, Index size) {
    const auto whole =
        Tensor<Index>::arange(context, size * size) * bench::factors[which] % bench::period;
    return (whole.cast<float>() / 1024 - 0.25).reshape({size, size}).evaluate();
  };
  const Tensor<float> a = input(0, side), b = input(1, side), c = input(2, side);
  const Tensor<float> left = input(0, bench::matmul_side), right = input(1, bench::matmul_side);
  Tensor<float> changing = a.clone().evaluate();
  const auto source = context.buffer<float>(a.size(), 1);
  auto target = context.buffer<float>(a.size());

  std::function<double()> checksum = [] { return 0; };
  const auto keep = [&](const auto& result) {
    checksum = [result = result.evaluate()] {
      return abs(result).template cast<double>().sum().item();
    };
  };
  const std::map<std::string, std::function<void()>> jobs{
      {"copy", [&] { target.copy_from(source); }},
      {"a * 2", [&] { keep(a * 2); }},
      {"a + b", [&] { keep(a + b); }},
      {"a *= -1", [&] { keep(changing *= -1); }},
      {"a + row", [&] { keep(a + b[1]); }},
      {"exp(a)", [&] { keep(exp(a)); }},
      {"chain", [&] { keep(sqrt(abs(a * b + c)) - a); }},
      {"sum", [&] { keep(a.sum()); }},
      {"sum(0)", [&] { keep(a.sum(0)); }},
      {"sum(1)", [&] { keep(a.sum(1)); }},
      {"max", [&] { keep(a.max()); }},
      {"argmax", [&] { keep(a.argmax()); }},
      {"var", [&] { keep(a.var()); }},
      {"norm", [&] { keep(a.norm()); }},
      {"dot", [&] { keep(dot(a.flatten(), b.flatten())); }},
      {"a.t() + b", [&] { keep(a.t() + b); }},
      {"a.t() + b.t()", [&] { keep(a.t() + b.t()); }},
      {"a.t().contiguous()", [&] { keep(a.t().contiguous()); }},
      {"(a.t() * b).sum()", [&] { keep((a.t() * b).sum()); }},
      {"a.t().cumsum(1)", [&] { keep(a.t().cumsum(1)); }},
      {"a.t().cumsum(0)", [&] { keep(a.t().cumsum(0)); }},
      {"cumsum()", [&] { keep(a.cumsum()); }},
      {"cumsum(0)", [&] { keep(a.cumsum(0)); }},
      {"cumsum(1)", [&] { keep(a.cumsum(1)); }},
      {"matmul", [&] { keep(matmul(left, right)); }},
  };
  const surefoot::Device device = context.device();
  bench::serve(device.name, jobs, [&] { context.finish(); }, [&] { return checksum(); });
}
