// A video filter's frame: it is uploaded to an image, resampled, blurred in two passes through
// images of floats, and downloaded.

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "state.hpp"

namespace bench {
namespace {

constexpr const char* filter_source = R"(
constant sampler_t blended = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
kernel void filter(read_only image2d_t in, write_only image2d_t out, float2 start, float2 step,
                   int taps) {
  const int2 at = (int2)(get_global_id(0), get_global_id(1));
  float4 sum = 0;
  for (int i = 0; i < taps; ++i) sum += read_imagef(in, blended, convert_float2(at) + start + i * step);
  write_imagef(out, at, sum / taps);
})";

constexpr int blur_taps = 15;

class Frames {
 public:
  explicit Frames(double scale) : sides_{3840, std::max<size_t>(scaled(2160, scale), 32), 1} {
    seed_words(in_);
  }

  void step() {
    std::rotate(in_.begin(), in_.begin() + 1, in_.begin() + 64);
    const std::array<size_t, 3> corner{};
    check(clEnqueueWriteImage(device_.queue, images_[0], CL_FALSE, corner.data(), sides_.data(), 0,
                              0, in_.data(), 0, nullptr, nullptr),
          "clEnqueueWriteImage");
    pass(0, {{1, 1}}, {}, 1);
    pass(1, {{0.5, 0.5}}, {{1, 0}}, blur_taps);
    pass(2, {{0.5, 0.5}}, {{0, 1}}, blur_taps);
    check(clEnqueueReadImage(device_.queue, images_[3], CL_TRUE, corner.data(), sides_.data(), 0, 0,
                             out_.data(), 0, nullptr, nullptr),
          "clEnqueueReadImage");
  }

  void check_samples() const {
    for (size_t at = 0; at < out_.size(); at += at < 64 ? 1 : 1009) {
      const size_t channel = at % 4;
      const double expected = filtered(at % sides_[0], at / sides_[0], channel);
      require(std::abs((out_[at] >> 8 * channel & 255) - expected) < 1,
              "pixel " + std::to_string(at) + " is wrong");
    }
  }

 private:
  [[nodiscard]] cl_mem image(cl_channel_type type) const {
    const cl_image_format format{CL_RGBA, type};
    const cl_image_desc description{CL_MEM_OBJECT_IMAGE2D, sides_[0], sides_[1]};
    cl_int status = CL_SUCCESS;
    cl_mem made = clCreateImage(device_.context, 0, &format, &description, nullptr, &status);
    check(status, "clCreateImage");
    return made;
  }

  void pass(size_t from, cl_float2 start, cl_float2 step, cl_int taps) const {
    set_arguments(filter_, images_.at(from), images_.at(from + 1), start, step, taps);
    check(clEnqueueNDRangeKernel(device_.queue, filter_, 2, nullptr, sides_.data(), nullptr, 0,
                                 nullptr, nullptr),
          "clEnqueueNDRangeKernel");
  }

  [[nodiscard]] double filtered(size_t x, size_t y, size_t channel) const {
    const auto within = [&](size_t at, size_t axis) { return std::min(at, sides_[axis] - 1); };
    double sum = 0;
    for (size_t tap = 0; tap < size_t{blur_taps} * blur_taps * 4; ++tap) {
      const size_t column = within(within(x + tap / 4 % blur_taps, 0) + tap % 2, 0);
      const size_t row = within(within(y + tap / 4 / blur_taps, 1) + tap / 2 % 2, 1);
      sum += in_[row * sides_[0] + column] >> 8 * channel & 255;
    }
    return sum / (blur_taps * blur_taps * 4);
  }

  Device device_;
  std::array<size_t, 3> sides_;
  cl_kernel filter_ = device_.build(filter_source, "filter");
  std::array<cl_mem, 4> images_{image(CL_UNORM_INT8), image(CL_FLOAT), image(CL_FLOAT),
                                image(CL_UNORM_INT8)};
  std::vector<cl_uint> in_ = std::vector<cl_uint>(sides_[0] * sides_[1]);
  std::vector<cl_uint> out_ = in_;
};

void images(double scale) {
  Frames frames(scale);
  serve({.step = [&] { frames.step(); }, .check = [&] { frames.check_samples(); }});
}

const Registration images_job =
    Job{"images", "upload, filter in three passes and download a 4K frame", images};

}  // namespace
}  // namespace bench
