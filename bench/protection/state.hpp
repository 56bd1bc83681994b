// The data that these jobs work on: words that start out all different, and to which kernels add 1.
#pragma once

#include <span>

#include "harness/opencl.hpp"
#include "harness/serve.hpp"

namespace bench {

/// What word `index` holds at first.
constexpr cl_uint seed_word(size_t index) {
  return static_cast<cl_uint>(index) * 2654435761U;
}

/// The words in `megabytes` × `scale`, in whole blocks of 16 KB.
size_t words_in(size_t megabytes, double scale);

/// A buffer of words. A copy is another name for the same buffer.
struct State {
  cl_mem buffer;
  size_t words;

  [[nodiscard]] size_t bytes() const { return words * sizeof(cl_uint); }
};

/// A device with the kernels that most of the jobs launch.
class Workbench : public Device {
 public:
  /// Seeded on the device, so that no upload holds its contents.
  [[nodiscard]] State state(size_t words, cl_mem_flags flags = CL_MEM_READ_WRITE) const;
  /// Seeded host memory that the driver has pinned.
  [[nodiscard]] std::span<cl_uint> pinned(size_t words) const;
  [[nodiscard]] std::span<cl_uint> map(const State& state) const;

  /// Adds 1 to every word.
  void bump(const State& state) const;
  /// The same, but each work-item first does `rounds` of arithmetic.
  void churn(cl_command_queue on, const State& state, size_t rounds) const;

  [[nodiscard]] cl_uint read_word(const State& state, size_t index) const;
  /// Throws unless each word has grown by `added`: every `stride`th, while the rest are as seeded.
  void expect(const State& state, cl_uint added, size_t stride = 1) const;

 private:
  static const char* const source_;
  cl_kernel seed_ = build(source_, "seed");
  cl_kernel bump_ = sibling(seed_, "bump");
  cl_kernel churn_ = sibling(seed_, "churn");

  static cl_kernel sibling(cl_kernel kernel, const char* name);
};

template <typename... Arguments>
void launch(cl_command_queue queue, cl_kernel kernel, size_t items, const Arguments&... arguments) {
  set_arguments(kernel, arguments...);
  check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, nullptr, 0, nullptr, nullptr),
        "clEnqueueNDRangeKernel");
}

void upload(cl_command_queue queue, const State& state, const cl_uint* host, bool wait = true);
void download(cl_command_queue queue, const State& state, cl_uint* host, bool wait = true);

void seed_words(std::span<cl_uint> words);
/// Throws unless word `index`, which is `found`, has grown by `added`.
void expect_word(cl_uint found, size_t index, cl_uint added);

}  // namespace bench
