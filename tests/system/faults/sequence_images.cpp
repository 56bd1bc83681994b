// The steps of a sequence that work on images. A pixel is one word.

#include <algorithm>
#include <stdexcept>

#include "sequence.hpp"

namespace surefoot::testing {
namespace {

const char* shifting_source = R"(
kernel void shift(read_only image2d_t in, sampler_t how, write_only image2d_t out, uint salt) {
  const int2 at = (int2)(get_global_id(0), get_global_id(1));
  const uint4 pixel = read_imageui(in, how, at + (int2)(1, 0));
  write_imageui(out, at, pixel ^ convert_uint4(as_uchar4(salt)));
})";

}  // namespace

Sequence::Picture Sequence::new_picture() {
  // The largest span several chunks of a checkpoint, which end in the middle of rows.
  const std::size_t longest = below(40) == 0 ? 1500 : 70;
  Picture picture{.width = 1 + below(longest), .height = 1 + below(longest)};
  picture.model = random_words(picture.width * picture.height);
  picture.image = cl::Image2D(context_, CL_MEM_COPY_HOST_PTR, {CL_RGBA, CL_UNSIGNED_INT8},
                              picture.width, picture.height, 0, picture.model.data());
  return picture;
}

void Sequence::use_images() {
  while (pictures_.size() < 2) pictures_.push_back(new_picture());
  std::swap(pictures_[0], pictures_[below(2)]);
  Picture& picture = pictures_[0];
  const Triple origin{below(picture.width), below(picture.height), 0};
  const Triple region{1 + below(picture.width - origin[0]), 1 + below(picture.height - origin[1]),
                      1};
  switch (below(8)) {
    case 0:
      picture = new_picture();
      return;
    case 1:
      return write_pixels(picture, origin, region);
    case 2:
      return fill_pixels(picture, origin, region);
    case 3:
      return copy_pixels(picture, origin, region);
    case 4:
      return read_pixels(picture, origin, region);
    default:
      shift_pixels(pictures_[1], picture);
      if (below(2) == 0) read_pixels(picture, origin, region);
  }
}

cl_uint& Sequence::Picture::at(const Triple& origin, const Triple& region, std::size_t index) {
  return model[(origin[1] + index / region[0]) * width + origin[0] + index % region[0]];
}

void Sequence::write_pixels(Picture& picture, const Triple& origin, const Triple& region) {
  const auto data = std::make_shared<Words>(random_words(region[0] * region[1]));
  for (std::size_t i = 0; i < data->size(); ++i) picture.at(origin, region, i) = (*data)[i];
  enqueue([&](auto& queue, auto* after, auto* event) {
    queue.enqueueWriteImage(picture.image, CL_FALSE, origin, region, 0, 0, data->data(), after,
                            event);
  });
  once_settled_.emplace_back([data] { std::ranges::fill(*data, 0xdead); });
}

void Sequence::fill_pixels(Picture& picture, const Triple& origin, const Triple& region) {
  const cl_uint green = below(2) * below(256);
  for (std::size_t i = 0; i < region[0] * region[1]; ++i) {
    picture.at(origin, region, i) = green << 8;
  }
  enqueue([&](auto& queue, auto* after, auto* event) {
    queue.enqueueFillImage(picture.image, cl_uint4{{0, green, 0, 0}}, origin, region, after, event);
  });
}

/// To or from a buffer.
void Sequence::copy_pixels(Picture& picture, const Triple& origin, Triple region) {
  const View view = any_view();
  region[0] = std::min(region[0], view.count);
  region[1] = std::min(region[1], view.count / region[0]);
  const bool to_buffer = below(2) == 0;
  for (std::size_t i = 0; i < region[0] * region[1]; ++i) {
    cl_uint& pixel = picture.at(origin, region, i);
    to_buffer ? view.model[i] = pixel : pixel = view.model[i];
  }
  enqueue([&](auto& queue, auto* after, auto* event) {
    if (to_buffer) {
      queue.enqueueCopyImageToBuffer(picture.image, view.buffer, origin, region, 0, after, event);
    } else {
      queue.enqueueCopyBufferToImage(view.buffer, picture.image, 0, origin, region, after, event);
    }
  });
}

void Sequence::read_pixels(Picture& picture, const Triple& origin, const Triple& region) {
  Words expected(region[0] * region[1]);
  for (std::size_t i = 0; i < expected.size(); ++i) expected[i] = picture.at(origin, region, i);
  const auto data = std::make_shared<Words>(expected.size());
  enqueue([&](auto& queue, auto* after, auto* event) {
    queue.enqueueReadImage(picture.image, CL_FALSE, origin, region, 0, 0, data->data(), after,
                           event);
  });
  once_settled_.emplace_back([data, expected] {
    if (*data != expected) throw std::runtime_error("an image gave the wrong pixels");
  });
}

void Sequence::shift_pixels(const Picture& source, Picture& target) {
  if (shift_() == nullptr) {
    cl::Program program(context_, shifting_source);
    program.build("");
    shift_ = cl::Kernel(program, "shift");
  }
  const cl_uint salt = random_();
  const bool has_border = below(2) == 0;
  for (std::size_t i = 0; i < target.model.size(); ++i) {
    const std::size_t x = i % target.width + 1;
    const std::size_t y = i / target.width;
    const cl_uint nearest =
        source.model[std::min(y, source.height - 1) * source.width + std::min(x, source.width - 1)];
    target.model[i] =
        salt ^ (has_border && (x >= source.width || y >= source.height) ? 0 : nearest);
  }
  const cl::Sampler sampler(context_, CL_FALSE,
                            has_border ? CL_ADDRESS_CLAMP : CL_ADDRESS_CLAMP_TO_EDGE,
                            CL_FILTER_NEAREST);
  shift_.setArg(0, source.image);
  shift_.setArg(1, sampler);
  shift_.setArg(2, target.image);
  shift_.setArg(3, salt);
  enqueue([&](auto& queue, auto* after, auto* event) {
    queue.enqueueNDRangeKernel(shift_, cl::NullRange, {target.width, target.height},
                               traits_.chooses_groups ? cl::NullRange : cl::NDRange(1, 1), after,
                               event);
  });
}

}  // namespace surefoot::testing
