#include <CL/cl.h>
#include <CL/cl_half.h>
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>

#include "backends/cpu/info/engine_device.hpp"
#include "unit/backends/cpu/image_model.hpp"

namespace surefoot::testing {
namespace {

using enum ImageType;
using Words = std::vector<std::uint32_t>;

constexpr ImageFormat rgba_float{CL_RGBA, CL_FLOAT};
constexpr float infinity = std::numeric_limits<float>::infinity();

/// `READ` and `WRITE` move a colour's bits as a uint4, whatever the format's numbers are.
std::string prelude_for(const ModelImage& image) {
  const std::string suffix = image.suffix();
  return fmt::format(R"(
    #define READ(...) as_uint4(read_image{0}(__VA_ARGS__))
    #define WRITE(image, at, bits) write_image{0}(image, at, as_{1}4(bits))
    constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    constant sampler_t border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    )",
                     suffix,
                     suffix == "f"   ? "float"
                     : suffix == "i" ? "int"
                                     : "uint");
}

Colour colour_at(const ModelImage& image, const Words& words, std::size_t index) {
  const std::string suffix = image.suffix();
  Colour colour{};
  for (std::size_t at = 0; at < 4; ++at) {
    const std::uint32_t word = words[4 * index + at];
    colour[at] = word;
    if (suffix == "f") colour[at] = std::bit_cast<float>(word);
    if (suffix == "i") colour[at] = static_cast<std::int32_t>(word);
  }
  return colour;
}

Grid plane(std::uint64_t width, std::uint64_t height, std::uint64_t depth = 1) {
  return {3, {0, 0, 0}, {width, height, depth}, {}};
}

/// Numbers in and around the range of every format, with ties and the special floats.
Words random_colours(const ModelImage& image, std::size_t count, std::mt19937& random) {
  constexpr std::array special{0.0F, -0.0F,    1.0F,     -1.0F,     0.5F,      1e-6F,
                               1e9F, 65520.0F, infinity, -infinity, 2.5F / 255};
  const bool keeps_nans = image.shape.format.type == CL_HALF_FLOAT;  // With bits of its choice.
  Words words(4 * count);
  for (std::uint32_t& word : words) {
    float real = std::uniform_real_distribution<float>(-1.2F, 1.2F)(random);
    if (random() % 8 == 0) real = special[random() % special.size()];
    if (random() % 32 == 0 && !keeps_nans) real = std::numeric_limits<float>::quiet_NaN();
    const auto integer = static_cast<std::int32_t>(random());
    word = image.suffix() == "f" ? std::bit_cast<std::uint32_t>(real) : integer >> random() % 32;
  }
  return words;
}

std::string text_of(ImageFormat format) {
  return fmt::format("order {:#x}, type {:#x}", format.order, format.type);
}

void check_conversions(ImageFormat format, const Mode& mode, bool writes) {
  SCOPED_TRACE(text_of(format) + ", " + name_of(mode));
  constexpr std::int64_t width = 83;
  std::mt19937 random(format.order * 100 + format.type);
  ModelImage source(ImageShape::packed(image1d, format, width), random);
  ModelImage target(ImageShape::packed(image1d, writes ? format : rgba_float, width), random);
  ModelImage expected = target;
  Words colours = random_colours(target, width, random);
  Words read(4 * (width + 1));
  Rig(prelude_for(source) + R"(
    kernel void k(read_only image1d_t source, write_only image1d_t target, global uint4* colours,
                  global uint4* read) {
      int x = get_global_id(0);
      read[x] = READ(source, border, x);
      if (x < get_image_width(target)) WRITE(target, x, colours[x]);
    })",
      mode)
      .launch(line(width + 1), {source.argument(), target.argument(), colours, read});
  for (std::int64_t x = 0; x <= width; ++x) {
    ASSERT_EQ(colour_at(source, read, x), source.read({x, 0, 0})) << "at " << x;
    if (x < width) expected.write({x, 0, 0}, colour_at(target, colours, x));
  }
  EXPECT_EQ(target.bytes, expected.bytes);
}

TEST(Images, EveryFormatIsConvertedExactly) {
  const std::vector<Mode> modes = every_mode();
  std::size_t turn = 0;
  for (const FormatSupport& row : image_formats(engine_device({}))) {
    check_conversions(row.format, modes[turn++ % modes.size()],
                      row.allows(image2d, ImageUse::write_only));
  }
  EXPECT_GT(turn, 80U);
}

TEST(Images, EveryNormalisedIntegerGivesItsRoundedQuotientAndComesBack) {
  constexpr std::int64_t codes = 65536;
  for (const ImageFormat format :
       std::initializer_list<ImageFormat>{{CL_R, CL_UNORM_INT16},
                                          {CL_R, CL_SNORM_INT16},
                                          {CL_RG, CL_UNORM_INT8},
                                          {CL_RG, CL_SNORM_INT8},
                                          {CL_RGB, CL_UNORM_SHORT_565}}) {
    SCOPED_TRACE(text_of(format));
    std::mt19937 random(1);
    ModelImage source(ImageShape::packed(image1d_buffer, format, codes), random);
    for (std::int64_t code = 0; code < codes; ++code)
      std::memcpy(&source.bytes[2 * code], &code, 2);
    ModelImage target(source.shape, random);
    Words read(4 * codes);
    Rig(R"(
      kernel void k(read_only image1d_buffer_t source, write_only image1d_buffer_t target,
                    global float4* read) {
        int x = get_global_id(0);
        write_imagef(target, x, read[x] = read_imagef(source, x));
      })")
        .launch(line(codes), {source.argument(), target.argument(), read});
    for (std::int64_t x = 0; x < codes; ++x) {
      const Colour expected = source.read({x, 0, 0});
      ASSERT_EQ(colour_at(source, read, x), expected) << "at " << x;
      ASSERT_EQ(target.read({x, 0, 0}), expected) << "at " << x;
    }
  }
}

std::vector<Sampler> defined_samplers() {
  using enum Addressing;
  std::vector<Sampler> samplers;
  for (const Filter filter : {Filter::nearest, Filter::linear}) {
    for (const Addressing addressing : {none, clamp_to_edge, clamp, repeat, mirrored_repeat}) {
      samplers.push_back({true, addressing, filter});
      if (addressing <= clamp) samplers.push_back({false, addressing, filter});
    }
  }
  return samplers;
}

struct SampledType {
  ImageType type;
  std::string name;
  std::string components;
  std::array<std::uint32_t, 3> sides;
  ImageFormat format;
};

/// Row 0 of the grid walks along the image, and the others jump about: to centres, to edges, and
/// far outside.
std::vector<float> coordinates_for(const SampledType& kind, const Sampler& sampler,
                                   std::size_t width, std::size_t rows, std::mt19937& random) {
  const bool is_array = kind.type == image1d_array || kind.type == image2d_array;
  std::vector<float> coordinates(4 * width * rows);
  for (std::size_t at = 0; at < coordinates.size(); ++at) {
    const std::size_t axis = at % 4;
    const std::size_t item = at / 4;
    if (axis >= kind.components.size()) continue;
    const bool is_layer = is_array && axis + 1 == kind.components.size();
    const auto side = static_cast<float>(kind.sides[is_layer ? 2 : axis]);
    float given = std::uniform_real_distribution<float>(-1.5F * side, 2.5F * side)(random);
    if (random() % 3 == 0) given = std::round(2 * given) / 2;
    if (random() % 50 == 0) given *= 1e9F;
    if (item < width) given = static_cast<float>(item) - 0.75F;
    coordinates[at] = sampler.normalized && !is_layer ? given / side : given;
  }
  return coordinates;
}

TEST(Images, SamplersFollowTheSpecificationsFormulas) {
  constexpr std::size_t width = 48;
  constexpr std::size_t rows = 6;
  const std::vector<Mode> modes = every_mode();
  std::size_t turn = 0;
  for (const SampledType& kind : std::initializer_list<SampledType>{
           {image1d, "image1d_t", "x", {37, 1, 1}, rgba_float},
           {image1d_array, "image1d_array_t", "xy", {40, 1, 3}, {CL_RG, CL_SNORM_INT16}},
           {image2d, "image2d_t", "xy", {41, 5, 1}, {CL_BGRA, CL_UNORM_INT8}},
           {image2d_array, "image2d_array_t", "xyz", {36, 1, 4}, {CL_LUMINANCE, CL_HALF_FLOAT}},
           {image3d, "image3d_t", "xyz", {35, 4, 3}, {CL_R, CL_UNORM_INT8}}}) {
    std::mt19937 random(turn);
    const auto& [x, y, z] = kind.sides;
    ModelImage image(ImageShape::packed(kind.type, kind.format, x, y, z), random);
    const std::string source =
        fmt::format(R"(
      kernel void k(read_only {} image, sampler_t sampler, global float4* at, global float4* out) {{
        size_t item = get_global_id(1) * get_global_size(0) + get_global_id(0);
        float4 point = at[item];
        out[item] = read_imagef(image, sampler, point.{});
      }})",
                    kind.name, kind.components == "xyz" ? "xyzw" : kind.components);
    for (const Sampler& sampler : defined_samplers()) {
      const Mode& mode = modes[turn++ % modes.size()];
      SCOPED_TRACE(fmt::format("{}, turn {}, {}", kind.name, turn, name_of(mode)));
      std::vector<float> at = coordinates_for(kind, sampler, width, rows, random);
      std::vector<float> out(at.size());
      Rig(source, mode)
          .launch(plane(width, rows), {image.argument(), {SamplerArgument{sampler}}, at, out});
      for (std::size_t i = 0; i < at.size(); i += 4) {
        const Colour expected = image.sample(sampler, {at[i], at[i + 1], at[i + 2], 0});
        for (std::size_t c = 0; c < 4; ++c) {
          ASSERT_NEAR(out[i + c], expected[c], sampler.filter == Filter::linear ? 4e-7 : 0)
              << "at " << at[i] << ", " << at[i + 1] << ", " << at[i + 2];
        }
      }
    }
  }
}

struct Walk {
  std::string text;  ///< In terms of the ids x and y.
  std::function<Index(std::int64_t x, std::int64_t y)> place;
};

#define WALK(column, row)                                          \
  Walk {                                                           \
    "(int2)(" #column ", " #row ")", [](auto x, auto y) -> Index { \
      std::ignore = x + y;                                         \
      return {column, row, 0};                                     \
    }                                                              \
  }

/// No walk comes to a pixel twice.
std::vector<Walk> walks() {
  return {WALK(x, y),      WALK(x - 3, y + 1),          WALK(2 * x - 1, y - 1),
          WALK(60 - x, y), WALK(170 - 3 * x, y),        WALK(y, x - 2),
          WALK(x ^ 1, y),  WALK(x % 7, x / 7 + 10 * y), WALK(x + (y & 1) * (x & 1) * 2, y)};
}

const auto pixel_sizes = std::to_array<ImageFormat>({{CL_R, CL_UNSIGNED_INT8},
                                                     {CL_RG, CL_SIGNED_INT8},
                                                     {CL_RGBA, CL_UNORM_INT8},
                                                     {CL_RGBA, CL_UNSIGNED_INT16},
                                                     rgba_float});

/// Narrower than a wave, as wide, and wider with gaps between its rows.
std::vector<ImageShape> shapes_for(ImageFormat format) {
  ImageShape padded = ImageShape::packed(image2d, format, 77, 5);
  padded.row_pitch += 3 * format.pixel_size();
  padded.slice_pitch = 5 * padded.row_pitch;
  return {ImageShape::packed(image2d, format, 3, 70), ImageShape::packed(image2d, format, 16, 1),
          padded};
}

class ImageWalks : public ::testing::TestWithParam<Mode> {
 protected:
  static constexpr std::int64_t width = 67;
  static constexpr std::int64_t height = 6;
  std::mt19937 random_{7};
};

TEST_P(ImageWalks, ReadsAreClampedOrGiveTheBorder) {
  std::vector<Walk> all = walks();
  all.insert(all.end(), {WALK(x / 2, y), WALK(y - 1, 2), WALK(x + 2147483000, y)});
  for (const ImageFormat format : pixel_sizes) {
    const bool starts_with_border = format.pixel_size() % 3 == GetParam().lanes % 3;
    const auto has_border = [&](std::size_t at) { return (at % 2 == 0) == starts_with_border; };
    std::string reads;
    for (std::size_t at = 0; at < all.size(); ++at) {
      reads += fmt::format("out[{}] = READ(image, {}, {});\n", at,
                           has_border(at) ? "border" : "edge", all[at].text);
    }
    Rig rig(prelude_for({shapes_for(format)[0], random_}) + fmt::format(R"(
      kernel void k(read_only image2d_t image, global uint4* out) {{
        int x = get_global_id(0), y = get_global_id(1);
        out += (y * get_global_size(0) + x) * {};
        {}
      }})",
                                                                        all.size(), reads),
            GetParam());
    for (const ImageShape& shape : shapes_for(format)) {
      ModelImage image(shape, random_);
      Words out(4 * width * height * all.size());
      rig.launch(plane(width, height), {image.argument(), out});
      for (std::size_t at = 0; at < out.size() / 4; ++at) {
        const std::size_t walk = at % all.size();
        const auto item = static_cast<std::int64_t>(at / all.size());
        const Index place = all[walk].place(item % width, item / width);
        ASSERT_EQ(colour_at(image, out, at),
                  has_border(walk) ? image.read(place) : image.read_nearest(place))
            << all[walk].text << ", item " << item << ", " << text_of(format) << ", width "
            << shape.width;
      }
    }
  }
}

TEST_P(ImageWalks, WritesTouchOnlyTheirOwnPixels) {
  const std::vector<Walk> all = walks();
  std::string writes;
  for (std::size_t at = 0; at < all.size(); ++at)
    writes += fmt::format("if (walk == {}) WRITE(image, {}, colour);\n", at, all[at].text);
  for (const ImageFormat format : pixel_sizes) {
    Rig rig(prelude_for({shapes_for(format)[0], random_}) + R"(
      kernel void k(write_only image2d_t image, global uint4* colours, int walk) {
        int x = get_global_id(0), y = get_global_id(1);
        uint4 colour = colours[y * get_global_size(0) + x];
        if (y == 2 && x % 5 == 0) return;)" +
                writes + "}",
            GetParam());
    for (const ImageShape& shape : shapes_for(format)) {
      for (int walk = 0; walk < std::ssize(all); ++walk) {
        ModelImage image(shape, random_);
        ModelImage expected = image;
        Words colours = random_colours(image, width * height, random_);
        rig.launch(plane(width, height), {image.argument(), colours, walk});
        for (std::int64_t item = 0; item < width * height; ++item) {
          if (item / width == 2 && item % width % 5 == 0) continue;
          expected.write(all[walk].place(item % width, item / width),
                         colour_at(image, colours, item));
        }
        ASSERT_EQ(image.bytes, expected.bytes)
            << all[walk].text << ", " << text_of(format) << ", width " << shape.width;
      }
    }
  }
}

TEST_P(ImageWalks, LoopsThatDivergeAndMeetAtBarriers) {
  ModelImage source(ImageShape::packed(image3d, {CL_R, CL_UNSIGNED_INT8}, 44, 3, 2), random_);
  ModelImage target(ImageShape::packed(image3d, {CL_R, CL_UNSIGNED_INT32}, 44, 3, 2), random_);
  Grid grid = plane(48, 3, 2);
  grid.local = {24, 1, 1};
  Rig(R"(
    #pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
    kernel void k(read_only image3d_t source, write_only image3d_t target) {
      local uint shared[24];
      int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
      uint sum = 0;
      for (int x = max(0, at.x - 2); x < min(at.x + 3, get_image_width(source)); ++x)
        sum += read_imageui(source, (int4)(x, at.yzw)).x;
      shared[get_local_id(0)] = sum;
      barrier(CLK_LOCAL_MEM_FENCE);
      write_imageui(target, at, sum + 10000 * shared[0]);
    })",
      GetParam())
      .launch(grid, {source.argument(), target.argument()});
  for (std::int64_t item = 0; item < std::int64_t{44} * 3 * 2; ++item) {
    const Index at{item % 44, item / 44 % 3, item / 44 / 3};
    const auto sum = [&](std::int64_t middle) {
      double total = 0;
      for (std::int64_t x = middle - 2; x <= middle + 2; ++x)
        total += source.read({x, at[1], at[2]})[0];
      return total;
    };
    ASSERT_EQ(target.read(at)[0], sum(at[0]) + 10000 * sum(at[0] / 24 * 24)) << item;
  }
}

TEST_P(ImageWalks, ItemsChooseAmongImagesAndSamplers) {
  ModelImage first(ImageShape::packed(image2d, rgba_float, 20, 2), random_);
  ModelImage second(ImageShape::packed(image2d, {CL_A, CL_UNORM_INT16}, 9, 3), random_);
  Words out(4 * width);
  Rig(prelude_for(first) + R"(
    uint4 fetch(read_only image2d_t image, sampler_t how, int x) {
      return READ(image, how, (int2)(x, 1));
    }
    kernel void k(read_only image2d_t first, read_only image2d_t second, sampler_t given,
                  global uint4* out) {
      int x = get_global_id(0);
      out[x] = fetch(x % 3 == 0 ? first : second, x % 2 == 0 ? given : edge, x);
    })",
      GetParam())
      .launch(line(width), {first.argument(), second.argument(), {SamplerArgument{}}, out});
  for (std::int64_t x = 0; x < width; ++x) {
    const ModelImage& image = x % 3 == 0 ? first : second;
    ASSERT_EQ(colour_at(image, out, x),
              x % 2 == 0 ? image.read({x, 1, 0}) : image.read_nearest({x, 1, 0}))
        << x;
  }
}

TEST_P(ImageWalks, AnItemReadsWhatItHasWritten) {
  ModelImage image(ImageShape::packed(image2d_array, {CL_R, CL_SIGNED_INT16}, width, 2, 2),
                   random_);
  const ModelImage before = image;
  Rig(R"(
    kernel void k(read_write image2d_array_t image) {
      int4 at = (int4)(get_global_id(0), get_global_id(1), 1, 0);
      write_imagei(image, at, read_imagei(image, at) * 2);
      write_imagei(image, at, read_imagei(image, at) / 4);
    })",
      GetParam(), "-cl-std=CL2.0")
      .launch(plane(width, 2), {image.argument()});
  for (std::int64_t item = 0; item < 4 * width; ++item) {
    const Index at{item % width, item / width % 2, item / width / 2};
    const double old = before.read(at)[0];
    ASSERT_EQ(image.read(at)[0],
              at[2] == 0 ? old : std::trunc(std::clamp(2 * old, -32768.0, 32767.0) / 4));
  }
}

INSTANTIATE_TEST_SUITE_P(, ImageWalks, ::testing::ValuesIn(every_mode()),
                         [](const auto& info) { return name_of(info.param); });

TEST(Images, EachLaunchSeesItsOwnShapesAndFormats) {
  Rig rig(R"(
    kernel void k(read_only image3d_t volume, char between, write_only image1d_array_t rows,
                  global int* out) {
      vstore4(get_image_dim(volume), 0, out);
      vstore4((int4)(get_image_width(volume), get_image_height(volume), get_image_depth(volume),
                     between), 1, out);
      vstore4((int4)(get_image_width(rows), get_image_array_size(rows),
                     get_image_channel_order(volume), get_image_channel_data_type(rows)), 2, out);
    })");
  std::mt19937 random(1);
  for (const ImageFormat format : {rgba_float, ImageFormat{CL_RG, CL_UNORM_INT8}, rgba_float}) {
    const int side = static_cast<int>(random() % 20) + 1;
    ModelImage volume(ImageShape::packed(image3d, format, side, 3, 4), random);
    ModelImage rows(ImageShape::packed(image1d_array, format, 5, 1, side), random);
    std::vector<int> out(12);
    rig.launch(line(1), {volume.argument(), char{9}, rows.argument(), out});
    EXPECT_EQ(out,
              (std::vector<int>{side, 3, 4, 0, side, 3, 4, 9, 5, side, format.order, format.type}));
  }
}

TEST(Images, HalvesAreRoundedFromFloats) {
  constexpr std::int64_t width = 40;
  std::mt19937 random(1);
  ModelImage source(ImageShape::packed(image1d, {CL_RGBA, CL_UNORM_INT16}, width), random);
  ModelImage target(ImageShape::packed(image1d, rgba_float, width), random);
  Rig(R"(
    #pragma OPENCL EXTENSION cl_khr_fp16 : enable
    kernel void k(read_only image1d_t source, write_only image1d_t target) {
      int x = get_global_id(0);
      write_imageh(target, x, read_imageh(source, x));
    })")
      .launch(line(width), {source.argument(), target.argument()});
  for (std::int64_t x = 0; x < width; ++x) {
    Colour expected = source.read({x, 0, 0});
    for (double& each : expected) each = cl_half_to_float(cl_half_from_double(each, CL_HALF_RTE));
    ASSERT_EQ(target.read({x, 0, 0}), expected) << x;
  }
}

TEST(Images, DepthIsOneNumber) {
  constexpr std::int64_t width = 20;
  std::mt19937 random(1);
  ModelImage source(ImageShape::packed(image2d, {CL_DEPTH, CL_UNORM_INT16}, width), random);
  ModelImage target(ImageShape::packed(image2d_array, {CL_DEPTH, CL_FLOAT}, width, 1, 2), random);
  Rig(R"(
    kernel void k(read_only image2d_depth_t source, write_only image2d_array_depth_t target) {
      int x = get_global_id(0);
      write_imagef(target, (int4)(x, 0, 1, 0), read_imagef(source, (int2)(x, 0)));
    })",
      {}, "-cl-std=CL2.0")
      .launch(line(width), {source.argument(), target.argument()});
  for (std::int64_t x = 0; x < width; ++x)
    ASSERT_EQ(target.read({x, 0, 1}), source.read({x, 0, 0}));
}

TEST(Images, CoordinatesThatAreNoNumbersStayInsideTheImage) {
  std::mt19937 random(1);
  ModelImage image(ImageShape::packed(image2d, {CL_R, CL_UNSIGNED_INT8}, 9, 9), random);
  std::ranges::fill(image.bytes, 7);
  std::vector<float> at{infinity, -infinity, std::numeric_limits<float>::quiet_NaN(), 3e38F};
  Rig rig(R"(
    kernel void k(read_only image2d_t image, sampler_t how, global float* at, global uint* out) {
      size_t i = get_global_id(0);
      out[i] = read_imageui(image, how, (float2)(at[i % 4], at[i / 4])).x;
    })",
          {16});
  for (const Addressing addressing :
       {Addressing::none, Addressing::repeat, Addressing::mirrored_repeat}) {
    Words out(16);
    rig.launch(line(16), {image.argument(), {SamplerArgument{{true, addressing}}}, at, out});
    EXPECT_EQ(out, Words(16, 7));
  }
}

TEST(Images, InstrumentedKernelsShowRacesAndUndefinedReads) {
  constexpr std::int64_t width = 20;
  std::mt19937 random(1);
  ModelImage source(ImageShape::packed(image2d, {CL_R, CL_UNSIGNED_INT32}, width, 2), random);
  ModelImage target = source;
  // Returns the memory that items raced for.
  const auto run = [&](Addressing addressing, std::uint64_t divisor) {
    Mode mode;
    mode.instrument = AnalysisRequest{.kernel = "k", .arguments = {0, 1, 0, divisor}};
    std::vector<MemorySet> shadow(shadow_size / sizeof(MemorySet));
    Rig(R"(
      kernel void k(read_only image2d_t source, write_only image2d_t target, sampler_t how, int n) {
        int x = get_global_id(0), y = get_global_id(1);
        write_imageui(target, (int2)(x / n, y), read_imageui(source, how, (int2)(x - 1, y)));
      })",
        mode)
        .launch(plane(width, 2), {source.argument(),
                                  target.argument(),
                                  {SamplerArgument{{false, addressing}}},
                                  static_cast<int>(divisor),
                                  /*filler=*/0x5aU,
                                  /*mirrored=*/0U,
                                  /*traced=*/1U,
                                  /*seed=*/0U,
                                  /*noise=*/0.0F,
                                  shadow});
    return shadow.front();
  };
  EXPECT_EQ(run(Addressing::none, 1), 0U);
  EXPECT_EQ(target.read({0, 1, 0})[0], 0x5a5a5a5a);
  EXPECT_EQ(target.read({1, 1, 0}), source.read({0, 1, 0}));
  EXPECT_EQ(run(Addressing::clamp_to_edge, 1), 0U);
  EXPECT_EQ(target.read({0, 1, 0}), source.read({0, 1, 0}));
  EXPECT_EQ(run(Addressing::clamp, 2), 0b10U);
}

TEST(Images, ArgumentsOfTheWrongKindAreRefused) {
  std::mt19937 random(1);
  ModelImage image(ImageShape::packed(image2d, rgba_float, 2, 2), random);
  ModelImage srgb(ImageShape::packed(image2d, {CL_sRGBA, CL_UNORM_INT8}, 2, 2), random);
  const Arg sampler{SamplerArgument{}};
  Words buffer(16);
  Rig rig("kernel void k(write_only image2d_t image, sampler_t how, global int* out) {}");
  EXPECT_TRUE(rig.try_launch(line(1), {image.argument(), sampler, buffer}));
  for (const std::vector<Arg>& arguments :
       std::initializer_list<std::vector<Arg>>{{buffer, sampler, buffer},
                                               {srgb.argument(), sampler, buffer},
                                               {image.argument(), 0, buffer},
                                               {image.argument(), sampler, image.argument()}}) {
    const auto refused = rig.try_launch(line(1), arguments);
    ASSERT_FALSE(refused);
    EXPECT_EQ(refused.error().code, CL_INVALID_KERNEL_ARGS);
  }
}

}  // namespace
}  // namespace surefoot::testing
