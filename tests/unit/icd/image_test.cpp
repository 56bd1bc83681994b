// These hold on any driver too, which is how their expectations are checked.
#include <algorithm>
#include <array>
#include <random>

#include "client.hpp"

namespace surefoot::testing {
namespace {

using Triple = std::array<size_t, 3>;
using Pixels = std::vector<cl_uint>;

constexpr cl_image_format four_bytes{CL_RGBA, CL_UNSIGNED_INT8};
constexpr Triple corner{};

struct Geometry {
  const char* name;
  cl_mem_object_type type;
  Triple sides;  ///< As regions count them.

  [[nodiscard]] bool has_layers_as_rows() const { return type == CL_MEM_OBJECT_IMAGE1D_ARRAY; }
  [[nodiscard]] bool has_slices() const { return has_layers_as_rows() || sides[2] > 1; }
  [[nodiscard]] size_t count() const { return sides[0] * sides[1] * sides[2]; }
  [[nodiscard]] cl_image_desc description() const {
    if (has_layers_as_rows()) return {type, sides[0], 0, 0, sides[1]};
    return {type, sides[0], sides[1], sides[2], sides[2]};
  }
};

constexpr Geometry flat{"2D", CL_MEM_OBJECT_IMAGE2D, {7, 5, 1}};
constexpr Geometry solid{"3D", CL_MEM_OBJECT_IMAGE3D, {7, 5, 3}};
constexpr std::array geometries{Geometry{"1D", CL_MEM_OBJECT_IMAGE1D, {7, 1, 1}},
                                Geometry{"1DArray", CL_MEM_OBJECT_IMAGE1D_ARRAY, {7, 5, 1}}, flat,
                                Geometry{"2DArray", CL_MEM_OBJECT_IMAGE2D_ARRAY, {7, 5, 3}}, solid};

/// Pixels in host memory, with pitches in pixels.
struct Canvas {
  cl_uint* first;
  size_t row;
  size_t slice;

  [[nodiscard]] Canvas from(const Triple& origin) const {
    return {first + origin[0] + origin[1] * row + origin[2] * slice, row, slice};
  }
  void for_each(const Triple& region, const auto& visit) const {
    for (size_t index = 0; index < region[0] * region[1] * region[2]; ++index) {
      const Triple at{index % region[0], index / region[0] % region[1],
                      index / region[0] / region[1]};
      visit(*from(at).first, at);
    }
  }
  void copy_from(const Canvas& source, const Triple& region) const {
    for_each(region, [&](cl_uint& pixel, const Triple& at) { pixel = *source.from(at).first; });
  }
};

Canvas packed(Pixels& pixels, const Triple& sides) {
  return {pixels.data(), sides[0], sides[0] * sides[1]};
}

class Images : public ClientTest {
 protected:
  cl_mem image(const cl_image_desc& description, cl_mem_flags flags = 0, void* contents = nullptr,
               cl_image_format format = four_bytes) {
    return own(made(clCreateImage, context, flags, &format, &description, contents),
               clReleaseMemObject);
  }
  cl_int refused(const cl_image_desc& description, cl_mem_flags flags = 0, void* contents = nullptr,
                 cl_image_format format = four_bytes) {
    return refusal(clCreateImage, context, flags, &format, &description, contents);
  }
  cl_sampler sampler(cl_bool normalized, cl_addressing_mode addressing, cl_filter_mode filter) {
    return own(made(clCreateSampler, context, normalized, addressing, filter), clReleaseSampler);
  }

  template <typename Pixel = cl_uint>
  std::vector<Pixel> pixels(cl_mem source, const Triple& sides) {
    std::vector<Pixel> all(sides[0] * sides[1] * sides[2]);
    EXPECT_OK(clEnqueueReadImage(queue, source, CL_TRUE, corner.data(), sides.data(), 0, 0,
                                 all.data(), 0, nullptr, nullptr));
    return all;
  }

  template <typename... Handles>
  void run(cl_kernel function, const Triple& sides, Handles... handles) {
    cl_uint index = 0;
    for (const void* handle : {static_cast<const void*>(handles)...}) {
      EXPECT_OK(clSetKernelArg(function, index++, sizeof handle, static_cast<void*>(&handle)));
    }
    EXPECT_OK(clEnqueueNDRangeKernel(queue, function, 3, nullptr, sides.data(), nullptr, 0, nullptr,
                                     nullptr));
  }

  std::vector<cl_image_format> formats(cl_mem_flags flags, cl_mem_object_type type) {
    cl_uint count = 0;
    EXPECT_OK(clGetSupportedImageFormats(context, flags, type, 0, nullptr, &count));
    std::vector<cl_image_format> all(count);
    EXPECT_OK(clGetSupportedImageFormats(context, flags, type, count, all.data(), nullptr));
    return all;
  }

  Pixels noise(size_t count) {
    Pixels values(count);
    std::ranges::generate(values, std::ref(random));
    return values;
  }

  [[nodiscard]] bool has_extension(const std::string& name) const {
    return text_info(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS).find(name) != std::string::npos;
  }

  std::mt19937 random{20};
};

class ImagesOfType : public Images, public ::testing::WithParamInterface<Geometry> {
 protected:
  /// An origin and a region.
  std::pair<Triple, Triple> any_box() {
    Triple origin{};
    Triple region = geometry.sides;
    for (size_t axis = 0; axis < 3; ++axis) {
      if (random() % 3 == 0) continue;
      origin[axis] = random() % geometry.sides[axis];
      region[axis] = 1 + random() % (geometry.sides[axis] - origin[axis]);
    }
    return {origin, region};
  }

  [[nodiscard]] size_t slice_pitch_of(const Canvas& canvas) const {
    if (!geometry.has_slices()) return 0;
    return sizeof(cl_uint) * (geometry.has_layers_as_rows() ? canvas.row : canvas.slice);
  }

  Canvas map(cl_mem target, const Triple& origin, const Triple& region) {
    size_t row = 0;
    size_t slice = 0;
    void* address = made(clEnqueueMapImage, queue, target, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                         origin.data(), region.data(), &row, &slice, 0, nullptr, nullptr);
    EXPECT_EQ(slice != 0, geometry.has_slices());
    return {static_cast<cl_uint*>(address),
            (geometry.has_layers_as_rows() ? slice : row) / sizeof(cl_uint),
            slice / sizeof(cl_uint)};
  }

  const Geometry geometry = GetParam();
};

TEST_P(ImagesOfType, RandomTransfersAgreeWithAModel) {
  Pixels model = noise(geometry.count());
  Pixels other_pixels = noise(geometry.count());
  const Canvas whole = packed(model, geometry.sides);
  cl_mem target = image(geometry.description(), CL_MEM_COPY_HOST_PTR, model.data());
  cl_mem other = image(geometry.description(), CL_MEM_COPY_HOST_PTR, other_pixels.data());
  for (int step = 0; step < 140; ++step) {
    SCOPED_TRACE(step);
    const auto [origin, region] = any_box();
    const Canvas box = whole.from(origin);
    const size_t row = region[0] + random() % 3;
    Pixels host = noise(row * (region[1] + 1) * region[2] + 1);
    const Canvas gapped{host.data(), row, row * (region[1] + random() % 2)};
    Pixels expected = host;
    const Ints as_ints(host.begin(), host.end());
    switch (step % 7) {
      case 0:
        box.copy_from(gapped, region);
        ASSERT_OK(clEnqueueWriteImage(queue, target, CL_TRUE, origin.data(), region.data(), 4 * row,
                                      slice_pitch_of(gapped), host.data(), 0, nullptr, nullptr));
        break;
      case 1:
        Canvas{expected.data(), gapped.row, gapped.slice}.copy_from(box, region);
        ASSERT_OK(clEnqueueReadImage(queue, target, CL_TRUE, origin.data(), region.data(), 4 * row,
                                     slice_pitch_of(gapped), host.data(), 0, nullptr, nullptr));
        ASSERT_EQ(host, expected);
        break;
      case 2:
        box.copy_from(packed(other_pixels, geometry.sides), region);
        ASSERT_OK(clEnqueueCopyImage(queue, other, target, corner.data(), origin.data(),
                                     region.data(), 0, nullptr, nullptr));
        break;
      case 3:
        box.copy_from(packed(host, region).from({1, 0, 0}), region);
        ASSERT_OK(clEnqueueCopyBufferToImage(queue, buffer(as_ints), target, 4, origin.data(),
                                             region.data(), 0, nullptr, nullptr));
        break;
      case 4: {
        packed(expected, region).from({1, 0, 0}).copy_from(box, region);
        cl_mem plain = buffer(as_ints);
        ASSERT_OK(clEnqueueCopyImageToBuffer(queue, target, plain, origin.data(), region.data(), 4,
                                             0, nullptr, nullptr));
        ASSERT_EQ(read(plain), Ints(expected.begin(), expected.end()));
        break;
      }
      case 5: {
        const std::array<cl_uint, 4> colour{1, 2, 3, static_cast<cl_uint>(step)};
        box.for_each(region, [&](cl_uint& pixel, auto) { pixel = 0x030201 | colour[3] << 24; });
        ASSERT_OK(clEnqueueFillImage(queue, target, colour.data(), origin.data(), region.data(), 0,
                                     nullptr, nullptr));
        break;
      }
      default: {
        const Canvas mapped = map(target, origin, region);
        mapped.for_each(region, [&](cl_uint& pixel, const Triple& at) {
          EXPECT_EQ(pixel, *box.from(at).first);
          pixel = *box.from(at).first = random();
        });
        ASSERT_OK(clEnqueueUnmapMemObject(queue, target, mapped.first, 0, nullptr, nullptr));
      }
    }
    ASSERT_EQ(pixels(target, geometry.sides), model);
  }
}

TEST_P(ImagesOfType, HostMemoryWithGapsIsCopiedOrUsed) {
  const Triple& sides = geometry.sides;
  Pixels host = noise(9 * 6 * sides[2]);
  const Canvas gapped{host.data(), 9, size_t{9} * 6};
  cl_image_desc description = geometry.description();
  description.image_row_pitch = 4 * gapped.row;
  description.image_slice_pitch = slice_pitch_of(gapped);
  Pixels model(geometry.count());
  packed(model, sides).copy_from(gapped, sides);
  for (const cl_mem_flags also : {0, CL_MEM_ALLOC_HOST_PTR}) {
    EXPECT_EQ(pixels(image(description, CL_MEM_COPY_HOST_PTR | also, host.data()), sides), model);
  }

  cl_mem used = image(description, CL_MEM_USE_HOST_PTR, host.data());
  EXPECT_EQ(info<size_t>(clGetImageInfo, used, CL_IMAGE_ROW_PITCH), 4 * gapped.row);
  EXPECT_EQ(info<size_t>(clGetImageInfo, used, CL_IMAGE_SLICE_PITCH), slice_pitch_of(gapped));
  EXPECT_EQ(pixels(used, sides), model);
  Pixels expected = host;
  model = noise(model.size());
  Canvas{expected.data(), gapped.row, gapped.slice}.copy_from(packed(model, sides), sides);
  ASSERT_OK(clEnqueueWriteImage(queue, used, CL_TRUE, corner.data(), sides.data(), 0, 0,
                                model.data(), 0, nullptr, nullptr));
  const Canvas mapped = map(used, corner, sides);
  EXPECT_EQ(mapped.first, host.data());
  EXPECT_EQ(host, expected);
  *mapped.from({sides[0] - 1, sides[1] - 1, sides[2] - 1}).first = model.back() = 7;
  ASSERT_OK(clEnqueueUnmapMemObject(queue, used, mapped.first, 0, nullptr, nullptr));
  EXPECT_EQ(pixels(used, sides), model);
}

TEST_P(ImagesOfType, QueriesDescribeIt) {
  cl_mem subject = image(geometry.description(), CL_MEM_READ_ONLY);
  const auto size = [&](cl_image_info query) {
    return info<size_t>(clGetImageInfo, subject, query);
  };
  const bool is_solid = geometry.type == CL_MEM_OBJECT_IMAGE3D;
  const bool has_rows = geometry.sides[1] > 1 && !geometry.has_layers_as_rows();
  EXPECT_EQ(info<cl_mem_object_type>(clGetMemObjectInfo, subject, CL_MEM_TYPE), geometry.type);
  EXPECT_GE(info<size_t>(clGetMemObjectInfo, subject, CL_MEM_SIZE), 4 * geometry.count());
  EXPECT_EQ(info<cl_image_format>(clGetImageInfo, subject, CL_IMAGE_FORMAT).image_channel_order,
            CL_RGBA);
  EXPECT_EQ(size(CL_IMAGE_ELEMENT_SIZE), 4U);
  EXPECT_EQ(size(CL_IMAGE_WIDTH), 7U);
  EXPECT_EQ(size(CL_IMAGE_HEIGHT), has_rows ? 5U : 0U);
  EXPECT_EQ(size(CL_IMAGE_DEPTH), is_solid ? 3U : 0U);
  EXPECT_EQ(size(CL_IMAGE_ARRAY_SIZE),
            geometry.has_slices() && !is_solid ? geometry.description().image_array_size : 0U);
}

INSTANTIATE_TEST_SUITE_P(, ImagesOfType, ::testing::ValuesIn(geometries),
                         [](const auto& geometry) { return geometry.param.name; });

constexpr const char* brightening = R"(
kernel void k(read_only image2d_t in, write_only image2d_t out) {
  const int2 at = (int2)(get_global_id(0), get_global_id(1));
  write_imageui(out, at, read_imageui(in, at) ^ (uint4)(1, 0, 0, 0));
})";

Pixels brightened(Pixels pixels) {
  for (cl_uint& pixel : pixels) pixel ^= 1;
  return pixels;
}

TEST_F(Images, ASliceIsCopiedBetweenTypes) {
  Pixels volume = noise(solid.count());
  cl_mem source =
      image(solid.description(), CL_MEM_COPY_HOST_PTR | CL_MEM_READ_ONLY, volume.data());
  cl_mem target = image(flat.description());
  ASSERT_OK(clEnqueueCopyImage(queue, source, target, Triple{0, 0, 2}.data(), corner.data(),
                               flat.sides.data(), 0, nullptr, nullptr));
  EXPECT_EQ(pixels(target, flat.sides), Pixels(volume.end() - 35, volume.end()));
}

TEST_F(Images, AFillStoresWhatAKernelWould) {
  cl_kernel paint = kernel(
      "kernel void k(write_only image2d_t out) {"
      "  write_imagef(out, (int2)0, (float4)(0.25f, -0.375f, 1.5f, 0.75f)); }");
  const std::array colour{0.25F, -0.375F, 1.5F, 0.75F};
  const Triple one{1, 1, 1};
  using Pixel = std::array<cl_uchar, 16>;
  int compared = 0;
  for (const cl_image_format format : formats(CL_MEM_WRITE_ONLY, CL_MEM_OBJECT_IMAGE2D)) {
    const cl_channel_type type = format.image_channel_data_type;
    const cl_channel_order order = format.image_channel_order;
    if ((type >= CL_SIGNED_INT8 && type <= CL_UNSIGNED_INT32) || order >= CL_Rx) continue;
    cl_mem painted = image({CL_MEM_OBJECT_IMAGE2D, 1, 1}, CL_MEM_WRITE_ONLY, nullptr, format);
    cl_mem filled = image({CL_MEM_OBJECT_IMAGE2D, 1, 1}, CL_MEM_WRITE_ONLY, nullptr, format);
    run(paint, one, painted);
    ASSERT_OK(clEnqueueFillImage(queue, filled, colour.data(), corner.data(), one.data(), 0,
                                 nullptr, nullptr));
    EXPECT_EQ(pixels<Pixel>(filled, one), pixels<Pixel>(painted, one)) << std::hex << order << type;
    ++compared;
  }
  EXPECT_GE(compared, 5);
}

TEST_F(Images, ASamplerArgumentChoosesAddressingAndFilter) {
  std::array ramp{10.F, 0.F, 0.F, 0.F, 20.F, 0.F, 0.F, 0.F};
  cl_mem source =
      image({CL_MEM_OBJECT_IMAGE2D, 2, 1}, CL_MEM_COPY_HOST_PTR, ramp.data(), {CL_RGBA, CL_FLOAT});
  cl_kernel sample = kernel(R"(
      kernel void k(read_only image2d_t in, sampler_t how, global int* out) {
        const int i = get_global_id(0);
        out[i] = rint(read_imagef(in, how, (float2)(i == 0 ? 0.375f : 1.25f, 0.5f)).x * 2);
      })");
  const auto seen = [&](cl_bool normalized, cl_addressing_mode addressing, cl_filter_mode filter) {
    cl_mem out = buffer({0, 0});
    run(sample, {2, 1, 1}, source, sampler(normalized, addressing, filter), out);
    return read(out);
  };
  EXPECT_EQ(seen(CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST), (Ints{20, 40}));
  EXPECT_EQ(seen(CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR), (Ints{20, 35}));
  EXPECT_EQ(seen(CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST), (Ints{20, 0}));
  EXPECT_EQ(seen(CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_LINEAR), (Ints{25, 20}));
  EXPECT_EQ(seen(CL_TRUE, CL_ADDRESS_MIRRORED_REPEAT, CL_FILTER_NEAREST), (Ints{20, 40}));
}

TEST_F(Images, ParametersMayHaveTheNamesOfTypedefs) {
  cl_kernel measure = kernel(R"(
      typedef sampler_t How;
      typedef read_only image2d_t Picture;
      kernel void k(Picture in, How how, global int* out) {
        *out = get_image_width(in) + read_imageui(in, how, (int2)(-1, 0)).x;
      })");
  Pixels ones(flat.count(), 1);
  cl_mem out = buffer({0});
  run(measure, {1, 1, 1}, image(flat.description(), CL_MEM_COPY_HOST_PTR, ones.data()),
      sampler(CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST), out);
  EXPECT_EQ(read(out), Ints{8});
}

TEST_F(Images, OneOverABufferSharesItsMemory) {
  cl_mem parent = buffer(counting(alignment() + 8));
  cl_mem part = sub_buffer(parent, alignment(), 8);
  cl_image_desc description{CL_MEM_OBJECT_IMAGE1D_BUFFER, 8};
  description.buffer = part;
  cl_mem row = image(description, 0, nullptr, {CL_RGBA, CL_SIGNED_INT8});
  EXPECT_EQ(info<cl_mem>(clGetMemObjectInfo, row, CL_MEM_ASSOCIATED_MEMOBJECT), part);
  run(kernel("kernel void k(write_only image1d_buffer_t out) {"
             "  write_imagei(out, (int)get_global_id(0), (int4)(5, 1, 0, 0)); }"),
      {3, 1, 1}, row);
  launch(kernel(doubling), parent);
  Ints expected = counting(alignment() + 8);
  std::fill_n(&expected[alignment()], 3, 261);
  for (cl_int& value : expected) value *= 2;
  EXPECT_EQ(read(parent), expected);
  EXPECT_EQ(pixels<cl_int>(row, {8, 1, 1}), Ints(expected.end() - 8, expected.end()));
}

TEST_F(Images, ATwoDimensionalOneOverABufferHasItsPitch) {
  if (!has_extension("cl_khr_image2d_from_buffer")) GTEST_SKIP() << "the device has none";
  const size_t row = 8 * info<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_IMAGE_PITCH_ALIGNMENT);
  Ints expected = counting(row * 5);
  cl_image_desc description = flat.description();
  description.image_row_pitch = 4 * row;
  description.buffer = buffer(expected);
  Pixels source = noise(flat.count());
  run(kernel(brightening), flat.sides,
      image(flat.description(), CL_MEM_COPY_HOST_PTR, source.data()), image(description));
  for (size_t at = 0; at < source.size(); ++at) {
    expected[at / 7 * row + at % 7] = static_cast<cl_int>(source[at] ^ 1);
  }
  EXPECT_EQ(read(description.buffer), expected);
}

TEST_F(Images, HostPointersWithGapsFollowKernels) {
  Pixels from = noise(size_t{9} * 5);
  Pixels to = noise(from.size());
  cl_image_desc description = flat.description();
  description.image_row_pitch = size_t{4} * 9;
  cl_mem source = image(description, CL_MEM_USE_HOST_PTR, from.data());
  cl_mem target = image(description, CL_MEM_USE_HOST_PTR, to.data());
  cl_kernel brighten = kernel(brightening);
  Pixels expected = to;
  const auto run_and_predict = [&] {
    Canvas{expected.data(), 9}.copy_from({brightened(from).data(), 9}, flat.sides);
    run(brighten, flat.sides, source, target);
  };
  run_and_predict();
  Pixels model(flat.count());
  packed(model, flat.sides).copy_from({expected.data(), 9}, flat.sides);
  EXPECT_EQ(pixels(target, flat.sides), model);
  if (info<cl_bool>(clGetDeviceInfo, device, CL_DEVICE_HOST_UNIFIED_MEMORY) == CL_FALSE) return;
  from[10] = 1234;
  run_and_predict();
  ASSERT_OK(clFinish(queue));
  EXPECT_EQ(to, expected);
}

// Drivers are laxer than the specification, so the rest is for Surefoot alone.
class ImageChecks : public Images {};

TEST_F(ImageChecks, Creation) {
  const cl_image_desc plain = flat.description();
  const auto changed = [&](auto field, auto value) {
    cl_image_desc description = plain;
    description.*field = value;
    return description;
  };
  Pixels host(100);
  const auto widest = info<size_t>(clGetDeviceInfo, device, CL_DEVICE_IMAGE2D_MAX_WIDTH);
  using Desc = cl_image_desc;
  EXPECT_EQ(refused(plain, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY), CL_INVALID_VALUE);
  EXPECT_EQ(refused(plain, CL_MEM_COPY_HOST_PTR), CL_INVALID_HOST_PTR);
  EXPECT_EQ(refused(plain, 0, host.data()), CL_INVALID_HOST_PTR);
  for (const cl_image_format format :
       std::initializer_list<cl_image_format>{{0, CL_FLOAT},
                                              {CL_R, 0},
                                              {CL_R, CL_UNORM_SHORT_565},
                                              {CL_sRGBA, CL_FLOAT},
                                              {CL_R + 0x10000, CL_FLOAT}}) {
    EXPECT_EQ(refused(plain, 0, nullptr, format), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
  }
  EXPECT_EQ(refused(solid.description(), 0, nullptr, {CL_DEPTH, CL_FLOAT}),
            CL_IMAGE_FORMAT_NOT_SUPPORTED);
  for (const Desc& description :
       {changed(&Desc::image_type, CL_MEM_OBJECT_BUFFER), changed(&Desc::image_width, 0),
        changed(&Desc::image_row_pitch, 28), changed(&Desc::num_mip_levels, 2),
        changed(&Desc::image_type, CL_MEM_OBJECT_IMAGE1D_BUFFER)}) {
    EXPECT_EQ(refused(description), CL_INVALID_IMAGE_DESCRIPTOR);
  }
  for (const size_t pitch : {24, 30}) {
    EXPECT_EQ(refused(changed(&Desc::image_row_pitch, pitch), CL_MEM_COPY_HOST_PTR, host.data()),
              CL_INVALID_IMAGE_DESCRIPTOR);
  }
  EXPECT_EQ(
      refused(changed(&Desc::image_row_pitch, huge / 2 + 1), CL_MEM_COPY_HOST_PTR, host.data()),
      CL_INVALID_IMAGE_SIZE);
  EXPECT_EQ(refused(changed(&Desc::image_width, widest + 1)), CL_INVALID_IMAGE_SIZE);
  EXPECT_EQ(refused(changed(&Desc::image_height, huge)), CL_INVALID_IMAGE_SIZE);
  EXPECT_EQ(refusal(clCreateImage2D, context, 0, &four_bytes, 0, 1, 0, nullptr),
            CL_INVALID_IMAGE_SIZE);
  Desc too_long{CL_MEM_OBJECT_IMAGE1D_BUFFER, 3};
  too_long.buffer = buffer({1, 2}, CL_MEM_READ_ONLY);
  EXPECT_EQ(refused(too_long), CL_INVALID_IMAGE_DESCRIPTOR);
  EXPECT_EQ(refused(too_long, CL_MEM_WRITE_ONLY), CL_INVALID_VALUE);
}

TEST_F(ImageChecks, Transfers) {
  cl_mem picture = image(flat.description());
  cl_mem plain = buffer(counting(35));
  Pixels host(35);
  const auto reading = [&](cl_mem source, Triple origin, Triple region, size_t pitch = 0) {
    return clEnqueueReadImage(queue, source, CL_TRUE, origin.data(), region.data(), pitch, 0,
                              host.data(), 0, nullptr, nullptr);
  };
  const auto copying = [&](cl_mem target, Triple origin) {
    return clEnqueueCopyImage(queue, picture, target, corner.data(), origin.data(),
                              Triple{3, 3, 1}.data(), 0, nullptr, nullptr);
  };
  EXPECT_EQ(reading(picture, {1, 0, 0}, flat.sides), CL_INVALID_VALUE);
  EXPECT_EQ(reading(picture, {huge, 0, 0}, {2, 1, 1}), CL_INVALID_VALUE);
  EXPECT_EQ(reading(picture, {0, 0, 1}, {1, 1, 1}), CL_INVALID_VALUE);
  EXPECT_EQ(reading(picture, corner, {7, 0, 1}), CL_INVALID_VALUE);
  EXPECT_EQ(reading(picture, corner, flat.sides, 27), CL_INVALID_VALUE);
  EXPECT_EQ(reading(picture, corner, flat.sides, huge / 2), CL_INVALID_VALUE);
  EXPECT_EQ(reading(plain, corner, {1, 1, 1}), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(reading(image(flat.description(), CL_MEM_HOST_WRITE_ONLY), corner, flat.sides),
            CL_INVALID_OPERATION);
  EXPECT_EQ(clEnqueueReadBuffer(queue, picture, CL_TRUE, 0, 4, host.data(), 0, nullptr, nullptr),
            CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(clGetImageInfo(plain, CL_IMAGE_WIDTH, 0, nullptr, nullptr), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(copying(picture, {2, 2, 0}), CL_MEM_COPY_OVERLAP);
  EXPECT_OK(copying(picture, {3, 1, 0}));
  EXPECT_EQ(copying(image(flat.description(), 0, nullptr, {CL_RGBA, CL_UNORM_INT8}), corner),
            CL_IMAGE_FORMAT_MISMATCH);
  EXPECT_EQ(clEnqueueCopyImageToBuffer(queue, picture, plain, corner.data(), flat.sides.data(), 4,
                                       0, nullptr, nullptr),
            CL_INVALID_VALUE);
  EXPECT_OK(clFinish(queue));
}

TEST_F(ImageChecks, Arguments) {
  cl_kernel brighten = kernel(built(brightening, "-cl-kernel-arg-info"));
  const auto set = [&](cl_uint index, cl_mem value) {
    return clSetKernelArg(brighten, index, sizeof(cl_mem), static_cast<void*>(&value));
  };
  EXPECT_EQ(set(0, nullptr), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(set(0, buffer({1})), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(set(0, image(solid.description(), CL_MEM_READ_ONLY)), CL_INVALID_ARG_VALUE);
  EXPECT_EQ(set(0, image(flat.description(), CL_MEM_WRITE_ONLY)), CL_INVALID_ARG_VALUE);
  EXPECT_EQ(set(1, image(flat.description(), CL_MEM_READ_ONLY)), CL_INVALID_ARG_VALUE);
  EXPECT_EQ(info<cl_uint>(clGetKernelArgInfo, brighten, 1, CL_KERNEL_ARG_ACCESS_QUALIFIER),
            CL_KERNEL_ARG_ACCESS_WRITE_ONLY);
  cl_kernel sampling = kernel("kernel void k(sampler_t how) {}");
  EXPECT_EQ(clSetKernelArg(sampling, 0, sizeof(cl_sampler), nullptr), CL_INVALID_SAMPLER);
}

TEST_F(ImageChecks, Samplers) {
  using List = std::vector<cl_sampler_properties>;
  const List linear{CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR, 0};
  const auto create = dispatch().clCreateSamplerWithProperties;
  cl_sampler object = own(made(create, context, linear.data()), clReleaseSampler);
  EXPECT_EQ(info<cl_bool>(clGetSamplerInfo, object, CL_SAMPLER_NORMALIZED_COORDS), CL_TRUE);
  EXPECT_EQ(info<cl_uint>(clGetSamplerInfo, object, CL_SAMPLER_ADDRESSING_MODE), CL_ADDRESS_CLAMP);
  EXPECT_EQ(info<cl_uint>(clGetSamplerInfo, object, CL_SAMPLER_FILTER_MODE), CL_FILTER_LINEAR);
  using Three = std::array<cl_sampler_properties, 3>;
  EXPECT_TRUE(
      std::ranges::equal(info<Three>(clGetSamplerInfo, object, CL_SAMPLER_PROPERTIES), linear));
  for (const List& list :
       {List{CL_SAMPLER_CONTEXT, 1, 0}, List{CL_SAMPLER_FILTER_MODE, CL_ADDRESS_NONE, 0},
        List{CL_SAMPLER_NORMALIZED_COORDS, 1, CL_SAMPLER_NORMALIZED_COORDS, 1, 0}}) {
    EXPECT_EQ(refusal(create, context, list.data()), CL_INVALID_VALUE);
  }
}

}  // namespace
}  // namespace surefoot::testing
