#include "unit/backends/cpu/image_model.hpp"

#include <CL/cl.h>
#include <CL/cl_half.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <map>

namespace surefoot::testing {
namespace {

__extension__ using Pixel = unsigned __int128;

struct Channel {
  unsigned first_bit = 0;
  unsigned bits = 0;
  std::vector<unsigned> components;  ///< Of a colour.
};

std::vector<Channel> channels_of(ImageFormat format) {
  static const std::map<unsigned, std::vector<Channel>> packed{
      {CL_UNORM_SHORT_565, {{11, 5, {0}}, {5, 6, {1}}, {0, 5, {2}}}},
      {CL_UNORM_SHORT_555, {{10, 5, {0}}, {5, 5, {1}}, {0, 5, {2}}}},
      {CL_UNORM_INT_101010, {{20, 10, {0}}, {10, 10, {1}}, {0, 10, {2}}}},
      {CL_UNORM_INT_101010_2, {{22, 10, {0}}, {12, 10, {1}}, {2, 10, {2}}, {0, 2, {3}}}}};
  static const std::map<unsigned, std::vector<std::vector<unsigned>>> orders{
      {CL_R, {{0}}},
      {CL_A, {{3}}},
      {CL_DEPTH, {{0}}},
      {CL_INTENSITY, {{0, 1, 2, 3}}},
      {CL_LUMINANCE, {{0, 1, 2}}},
      {CL_RG, {{0}, {1}}},
      {CL_RA, {{0}, {3}}},
      {CL_RGBA, {{0}, {1}, {2}, {3}}},
      {CL_sRGBA, {{0}, {1}, {2}, {3}}},
      {CL_BGRA, {{2}, {1}, {0}, {3}}},
      {CL_sBGRA, {{2}, {1}, {0}, {3}}},
      {CL_ARGB, {{3}, {0}, {1}, {2}}},
      {CL_ABGR, {{3}, {2}, {1}, {0}}}};
  if (packed.contains(format.type)) return packed.at(format.type);
  const auto& order = orders.at(format.order);
  const unsigned bits = 8 * format.pixel_size() / order.size();
  std::vector<Channel> channels;
  channels.reserve(order.size());
  for (unsigned at = 0; at < order.size(); ++at) channels.push_back({at * bits, bits, order[at]});
  return channels;
}

bool is_among(unsigned value, std::initializer_list<unsigned> list) {
  return std::ranges::count(list, value) != 0;
}

bool is_snorm(ImageFormat format) {
  return is_among(format.type, {CL_SNORM_INT8, CL_SNORM_INT16});
}

bool is_signed_integer(ImageFormat format) {
  return is_among(format.type, {CL_SIGNED_INT8, CL_SIGNED_INT16, CL_SIGNED_INT32});
}

bool is_unsigned_integer(ImageFormat format) {
  return is_among(format.type, {CL_UNSIGNED_INT8, CL_UNSIGNED_INT16, CL_UNSIGNED_INT32});
}

double decode(ImageFormat format, const Channel& channel, std::uint32_t stored) {
  const double range = std::exp2(channel.bits);
  const double with_sign = stored >= range / 2 ? stored - range : stored;
  if (format.type == CL_FLOAT) return std::bit_cast<float>(stored);
  if (format.type == CL_HALF_FLOAT) return cl_half_to_float(stored);
  if (is_unsigned_integer(format)) return stored;
  if (is_signed_integer(format)) return with_sign;
  if (is_snorm(format)) return static_cast<float>(std::max(-1.0, with_sign / (range / 2 - 1)));
  const double unit = stored / (range - 1);
  if (!is_among(format.order, {CL_sRGBA, CL_sBGRA}) || channel.components[0] == 3)
    return static_cast<float>(unit);
  return static_cast<float>(unit <= 0.04045 ? unit / 12.92 : std::pow((unit + 0.055) / 1.055, 2.4));
}

std::uint32_t encode(ImageFormat format, const Channel& channel, double value) {
  const auto real = static_cast<float>(value);
  if (format.type == CL_FLOAT) return std::bit_cast<std::uint32_t>(real);
  if (format.type == CL_HALF_FLOAT) return cl_half_from_float(real, CL_HALF_RTE);
  const double range = std::exp2(channel.bits);
  const double low = is_snorm(format) || is_signed_integer(format) ? -range / 2 : 0;
  const double high = low + range - 1;
  if (!is_signed_integer(format) && !is_unsigned_integer(format))
    value = std::isnan(real) ? 0 : std::rint(real * static_cast<float>(high));
  return static_cast<std::int64_t>(std::clamp(value, low, high)) &
         static_cast<std::int64_t>(range - 1);
}

struct Tap {
  std::int64_t index;
  double weight;
};

std::vector<Tap> taps_for(const Sampler& sampler, float s, std::int64_t size) {
  const auto extent = static_cast<float>(size);
  float u = sampler.normalized ? s * extent : s;
  if (sampler.addressing == Addressing::repeat) u = (s - std::floor(s)) * extent;
  if (sampler.addressing == Addressing::mirrored_repeat)
    u = std::fabs(s - 2.0F * std::rint(0.5F * s)) * extent;
  const auto addressed = [&](double whole) {
    const auto index = static_cast<std::int64_t>(std::clamp(whole, -1e12, 1e12));
    if (sampler.addressing == Addressing::repeat) return (index + size) % size;
    const std::int64_t margin = sampler.addressing == Addressing::clamp ? 1 : 0;
    return std::clamp(index, -margin, size - 1 + margin);
  };
  if (sampler.filter == Filter::nearest) return {{addressed(std::floor(u)), 1}};
  const double first = std::floor(u - 0.5F);
  const double a = (u - 0.5F) - first;
  return {{addressed(first), 1 - a}, {addressed(first + 1), a}};
}

}  // namespace

ModelImage::ModelImage(const ImageShape& shape, std::mt19937& random)
    : shape(shape), bytes(shape.size()) {
  for (std::uint8_t& byte : bytes) byte = random();
  if (!is_among(shape.format.type, {CL_FLOAT, CL_HALF_FLOAT})) return;
  std::uniform_real_distribution<double> any(-1, 1);
  for (std::int64_t z = 0; z < shape.depth; ++z) {
    for (std::int64_t y = 0; y < shape.height; ++y) {
      for (std::int64_t x = 0; x < shape.width; ++x)
        write({x, y, z}, {any(random), any(random), any(random), any(random)});
    }
  }
}

Arg ModelImage::argument() {
  Arg given(bytes);
  given.argument = ImageArgument{.shape = shape};
  return given;
}

std::string ModelImage::suffix() const {
  return is_signed_integer(shape.format) ? "i" : is_unsigned_integer(shape.format) ? "ui" : "f";
}

bool ModelImage::contains(const Index& at) const {
  return std::ranges::min(at) >= 0 && at[0] < shape.width && at[1] < shape.height &&
         at[2] < shape.depth;
}

std::size_t ModelImage::offset_of(const Index& at) const {
  return at[0] * shape.format.pixel_size() + at[1] * shape.row_pitch + at[2] * shape.slice_pitch;
}

Colour ModelImage::read(const Index& at) const {
  Pixel pixel = 0;
  if (contains(at)) std::memcpy(&pixel, &bytes.at(offset_of(at)), shape.format.pixel_size());
  Colour colour{0, 0, 0, 1};
  for (const Channel& channel : channels_of(shape.format)) {
    const auto stored =
        static_cast<std::uint32_t>(pixel >> channel.first_bit & ((Pixel{1} << channel.bits) - 1));
    for (const unsigned component : channel.components)
      colour[component] = decode(shape.format, channel, stored);
  }
  return colour;
}

Colour ModelImage::read_nearest(Index at) const {
  const Index sides{shape.width, shape.height, shape.depth};
  for (unsigned axis = 0; axis < 3; ++axis)
    at[axis] = std::clamp<std::int64_t>(at[axis], 0, sides[axis] - 1);
  return read(at);
}

Colour ModelImage::sample(const Sampler& sampler, const std::array<float, 4>& at) const {
  using enum ImageType;
  const auto layer = [&](float given) {
    const double nearest = std::clamp<double>(std::rint(given), 0, shape.depth - 1);
    return std::vector<Tap>{{static_cast<std::int64_t>(nearest), 1}};
  };
  std::vector<Tap> rows{{0, 1}};
  std::vector<Tap> slices{{0, 1}};
  if (shape.type == image2d || shape.type == image2d_array || shape.type == image3d)
    rows = taps_for(sampler, at[1], shape.height);
  if (shape.type == image1d_array) slices = layer(at[1]);
  if (shape.type == image2d_array) slices = layer(at[2]);
  if (shape.type == image3d) slices = taps_for(sampler, at[2], shape.depth);
  Colour sum{};
  for (const Tap& z : slices) {
    for (const Tap& y : rows) {
      for (const Tap& x : taps_for(sampler, at[0], shape.width)) {
        const Colour colour = read({x.index, y.index, z.index});
        for (unsigned c = 0; c < 4; ++c) sum[c] += x.weight * y.weight * z.weight * colour[c];
      }
    }
  }
  return sum;
}

void ModelImage::write(const Index& at, const Colour& colour) {
  if (!contains(at)) return;
  Pixel pixel = 0;
  for (const Channel& channel : channels_of(shape.format))
    pixel |= Pixel{encode(shape.format, channel, colour[channel.components[0]])}
             << channel.first_bit;
  std::memcpy(&bytes.at(offset_of(at)), &pixel, shape.format.pixel_size());
}

}  // namespace surefoot::testing
