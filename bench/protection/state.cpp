#include "state.hpp"

#include <algorithm>
#include <stdexcept>
#include <vector>

namespace bench {

// `zero` keeps a compiler from dropping the arithmetic, and spares the host from repeating it.
const char* const Workbench::source_ = R"(
kernel void seed(global uint* x) { x[get_global_id(0)] = (uint)get_global_id(0) * 2654435761u; }
kernel void bump(global uint* x) { x[get_global_id(0)] += 1; }
kernel void churn(global uint* x, uint rounds, uint zero) {
  uint v = x[get_global_id(0)];
  for (uint i = 0; i < rounds; ++i) v = (v ^ (v >> 9)) * 747796405u + 2891336453u;
  x[get_global_id(0)] += 1 + (v & zero);
})";

size_t words_in(size_t megabytes, double scale) {
  return scaled(megabytes * 64, scale) * 4096;
}

cl_kernel Workbench::sibling(cl_kernel kernel, const char* name) {
  cl_program program = nullptr;
  check(clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, nullptr),
        "clGetKernelInfo");
  cl_int status = CL_SUCCESS;
  cl_kernel result = clCreateKernel(program, name, &status);
  check(status, "clCreateKernel");
  return result;
}

State Workbench::state(size_t words, cl_mem_flags flags) const {
  const State result{allocate(words * sizeof(cl_uint), flags), words};
  launch(queue, seed_, words, result.buffer);
  finish();
  return result;
}

std::span<cl_uint> Workbench::pinned(size_t words) const {
  const std::span result = map({allocate(words * sizeof(cl_uint), CL_MEM_ALLOC_HOST_PTR), words});
  seed_words(result);
  return result;
}

std::span<cl_uint> Workbench::map(const State& state) const {
  cl_int status = CL_SUCCESS;
  void* host = clEnqueueMapBuffer(queue, state.buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                  state.bytes(), 0, nullptr, nullptr, &status);
  check(status, "clEnqueueMapBuffer");
  return {static_cast<cl_uint*>(host), state.words};
}

void Workbench::bump(const State& state) const {
  launch(queue, bump_, state.words, state.buffer);
}

void Workbench::churn(cl_command_queue on, const State& state, size_t rounds) const {
  launch(on, churn_, state.words, state.buffer, static_cast<cl_uint>(rounds), cl_uint{0});
}

cl_uint Workbench::read_word(const State& state, size_t index) const {
  cl_uint word = 0;
  check(clEnqueueReadBuffer(queue, state.buffer, CL_TRUE, index * sizeof word, sizeof word, &word,
                            0, nullptr, nullptr),
        "clEnqueueReadBuffer");
  return word;
}

void Workbench::expect(const State& state, cl_uint added, size_t stride) const {
  std::vector<cl_uint> piece(std::min(state.words, size_t{4} << 20));
  for (size_t first = 0; first < state.words; first += piece.size()) {
    const size_t count = std::min(piece.size(), state.words - first);
    check(clEnqueueReadBuffer(queue, state.buffer, CL_TRUE, first * sizeof(cl_uint),
                              count * sizeof(cl_uint), piece.data(), 0, nullptr, nullptr),
          "clEnqueueReadBuffer");
    for (size_t at = first; at < first + count; ++at) {
      expect_word(piece[at - first], at, stride == 1 || at % stride == 0 ? added : 0);
    }
  }
}

void upload(cl_command_queue queue, const State& state, const cl_uint* host, bool wait) {
  check(
      clEnqueueWriteBuffer(queue, state.buffer, wait, 0, state.bytes(), host, 0, nullptr, nullptr),
      "clEnqueueWriteBuffer");
}

void download(cl_command_queue queue, const State& state, cl_uint* host, bool wait) {
  check(clEnqueueReadBuffer(queue, state.buffer, wait, 0, state.bytes(), host, 0, nullptr, nullptr),
        "clEnqueueReadBuffer");
}

void seed_words(std::span<cl_uint> words) {
  for (size_t index = 0; index < words.size(); ++index) words[index] = seed_word(index);
}

void expect_word(cl_uint found, size_t index, cl_uint added) {
  if (found == seed_word(index) + added) return;
  throw std::runtime_error("word " + std::to_string(index) + " has grown by " +
                           std::to_string(found - seed_word(index)) + ", not by " +
                           std::to_string(added));
}

}  // namespace bench
