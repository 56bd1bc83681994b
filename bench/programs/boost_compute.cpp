// Boost.Compute's algorithms, against those of the standard library. On a CPU most of them give
// each core one item, which loops over its share. Its scan is wrong, on any driver, if the device
// has only one compute unit.

#include <algorithm>
#include <boost/compute/algorithm/copy_if.hpp>
#include <boost/compute/algorithm/inclusive_scan.hpp>
#include <boost/compute/algorithm/max_element.hpp>
#include <boost/compute/algorithm/reduce.hpp>
#include <boost/compute/algorithm/sort.hpp>
#include <boost/compute/algorithm/transform.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/lambda.hpp>
#include <numeric>
#include <random>
#include <vector>

#include "harness/serve.hpp"

namespace bench {
namespace {

namespace compute = boost::compute;

void run_algorithms(double scale) {
  using compute::lambda::_1;
  compute::command_queue& queue = compute::system::default_queue();
  std::vector<cl_uint> numbers(scaled(1 << 20, scale));
  std::ranges::generate(numbers, std::mt19937(1));
  const compute::vector<cl_uint> input(numbers.begin(), numbers.end(), queue);
  compute::vector<cl_uint> mixed(numbers.size());
  compute::vector<cl_uint> kept(numbers.size());
  std::vector<cl_uint> sums;
  cl_uint total = 0;
  cl_uint largest = 0;
  const auto step = [&] {
    compute::transform(input.begin(), input.end(), mixed.begin(), _1 * 3U + 1U, queue);
    compute::reduce(mixed.begin(), mixed.end(), &total, queue);
    largest = compute::max_element(mixed.begin(), mixed.end(), queue).read(queue);
    const auto end =
        compute::copy_if(mixed.begin(), mixed.end(), kept.begin(), _1 < 0x1000'0000U, queue);
    compute::sort(kept.begin(), end, queue);
    compute::inclusive_scan(kept.begin(), end, mixed.begin(), queue);
    sums.resize(end - kept.begin());
    compute::copy_n(mixed.begin(), sums.size(), sums.begin(), queue);
  };
  const auto check = [&] {
    for (cl_uint& number : numbers) number = number * 3 + 1;
    require(total == std::reduce(numbers.begin(), numbers.end()), "the sum is wrong");
    require(largest == std::ranges::max(numbers), "the maximum is wrong");
    std::erase_if(numbers, [](cl_uint number) { return number >= 0x1000'0000U; });
    std::ranges::sort(numbers);
    std::inclusive_scan(numbers.begin(), numbers.end(), numbers.begin());
    require(sums == numbers, "the sums of the sorted numbers are wrong");
  };
  serve({.step = step, .check = check});
}

const Registration boost_job =
    Job{"boost-compute", "Boost.Compute, six algorithms on a million numbers", run_algorithms};

}  // namespace
}  // namespace bench
