#include "backends/opencl/images.hpp"

#include <algorithm>
#include <array>

#include "hal/image_names.hpp"

namespace surefoot::driver {
namespace {

std::vector<cl_image_format> list_formats(cl_context context, ImageType type, ImageUse use) {
  constexpr cl_uint most_formats = 4096;
  const auto list = [&](auto... outputs) {
    return call<&Api::clGetSupportedImageFormats>(context, flags_of(use), object_type_of(type),
                                                  outputs...) == CL_SUCCESS;
  };
  cl_uint count = 0;
  if (!list(0, nullptr, &count) || count == 0 || count > most_formats) return {};
  std::vector<cl_image_format> formats(count);
  if (!list(count, formats.data(), nullptr)) return {};
  return formats;
}

}  // namespace

std::vector<FormatSupport> query_image_formats(cl_context context) {
  std::vector<FormatSupport> table;
  const auto add = [&](ImageType type, ImageUse use) {
    for (const cl_image_format& listed : list_formats(context, type, use)) {
      const auto format = format_of(listed);
      if (!format) continue;
      auto row = std::ranges::find(table, *format, &FormatSupport::format);
      if (row == table.end()) row = table.insert(row, {*format});
      row->uses |= FormatSupport::bit(type, use);
    }
  };
  // Programs take the first format that will do, so the order is the driver's, for the usual case.
  add(ImageType::image2d, ImageUse::read_only);
  for (unsigned type = 0; type < image_type_count; ++type) {
    for (unsigned use = 0; use < image_use_count; ++use) {
      add(static_cast<ImageType>(type), static_cast<ImageUse>(use));
    }
  }
  return table;
}

Images::Images(cl_context context, const DeviceInfo& device)
    : context_(context),
      formats_(image_formats(device)),
      has_2d_over_buffers_(has_images_over_buffers(device)),
      predates_create_image_(device.text(CL_DEVICE_VERSION) < "OpenCL 1.2") {}

cl_mem_flags Images::access_for(const ImageShape& shape) const {
  const auto row = std::ranges::find(formats_, shape.format, &FormatSupport::format);
  if (row == formats_.end() || row->allows(shape.type, ImageUse::read_write)) {
    return CL_MEM_READ_WRITE;
  }
  const bool is_read = row->allows(shape.type, ImageUse::read_only);
  if (is_read == row->allows(shape.type, ImageUse::write_only)) return CL_MEM_READ_WRITE;
  return is_read ? CL_MEM_READ_ONLY : CL_MEM_WRITE_ONLY;
}

Result<OwnedBuffer> Images::make(const ImageShape& shape, cl_mem memory) const {
  const cl_image_format format{shape.format.order, shape.format.type};
  const cl_mem_flags access = access_for(shape);
  if (predates_create_image_ && shape.type == ImageType::image3d) {
    return driver::create<OwnedBuffer, &Api::clCreateImage3D>("clCreateImage3D", context_, access,
                                                              &format, shape.width, shape.height,
                                                              shape.depth, 0, 0, nullptr);
  }
  if (predates_create_image_) {
    return driver::create<OwnedBuffer, &Api::clCreateImage2D>(
        "clCreateImage2D", context_, access, &format, shape.width, shape.height, 0, nullptr);
  }
  cl_image_desc description{.image_type = object_type_of(shape.type), .image_width = shape.width};
  if (!is_one_dimensional(shape.type)) description.image_height = shape.height;
  if (shape.type == ImageType::image3d) description.image_depth = shape.depth;
  if (is_array(shape.type)) description.image_array_size = shape.depth;
  description.buffer = memory;
  if (memory != nullptr && shape.type == ImageType::image2d &&
      ask<cl_mem_object_type, &Api::clGetMemObjectInfo>(memory, CL_MEM_TYPE) ==
          CL_MEM_OBJECT_BUFFER) {
    description.image_row_pitch = shape.row_pitch;
  }
  return driver::create<OwnedBuffer, &Api::clCreateImage>("clCreateImage", context_, access,
                                                          &format, &description, nullptr);
}

Result<OwnedBuffer> Images::create(const ImageShape& shape) const {
  OwnedBuffer memory;  // The image retains it.
  if (shape.type == ImageType::image1d_buffer) {
    auto buffer = driver::create<OwnedBuffer, &Api::clCreateBuffer>(
        "clCreateBuffer", context_, CL_MEM_READ_WRITE, shape.size(), nullptr);
    SUREFOOT_TRY(buffer);
    memory = *std::move(buffer);
  }
  auto image = make(shape, memory.get());
  SUREFOOT_TRY(image);
  // Versions of the specification disagree on the orders that have padding.
  const auto size = ask<std::size_t, &Api::clGetImageInfo>(image->get(), CL_IMAGE_ELEMENT_SIZE);
  if (size && *size != shape.format.pixel_size()) {
    return make_error(Fault::device, CL_IMAGE_FORMAT_NOT_SUPPORTED,
                      "the driver gives a pixel of this format {} bytes, not {}", *size,
                      shape.format.pixel_size());
  }
  return image;
}

OwnedBuffer Images::create_over(cl_mem memory, const ImageShape& shape) const {
  if (shape.type != ImageType::image1d_buffer &&
      (shape.type != ImageType::image2d || !has_2d_over_buffers_)) {
    return nullptr;
  }
  auto image = make(shape, memory);
  return image ? *std::move(image) : nullptr;
}

Result<cl_sampler> Images::sampler(const Sampler& wanted) {
  if (const auto known = samplers_.find(wanted); known != samplers_.end()) {
    return known->second.get();
  }
  auto made = driver::create<OwnedSampler, &Api::clCreateSampler>(
      "clCreateSampler", context_, cl_bool{wanted.normalized},
      addressing_mode_of(wanted.addressing), filter_mode_of(wanted.filter));
  SUREFOOT_TRY(made);
  return samplers_.emplace(wanted, *std::move(made)).first->second.get();
}

}  // namespace surefoot::driver
