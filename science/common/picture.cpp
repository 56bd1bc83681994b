#include "common/picture.hpp"

#include <png.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string_view>

#include "common/error.hpp"

#include "common/base64.hpp"

namespace surefoot::science {
namespace {

using Rgb = std::array<std::uint8_t, 3>;

/// Each character, then its nine rows of five dots as digits of base 32. The last stands for any.
constexpr std::string_view dot_font =
    "0ehjlphe0014c4444e002eh1248v003u11e11u00426aiv22005vgu11he00668guhhe007v124888008ehhehhe00"
    "9ehhf12c00a00e1fhf00bgguhhhu00c00fgggf00d11fhhhf00e00ehvge00f698s88800g00fhhhf1ehgguhhhh00"
    "i40c444e00j2062222ickggikoki00lc44444e00m00qllll00n00uhhhh00o00ehhhe00p00uhhhuggq00fhhhf11"
    "r00mpggg00s00fge1u00t88s889600u00hhhhf00v00hhha400w00hhlla00x00ha4ah00y00hhhhf1ez00v248v00"
    ".00000cc00,00000c480-000v00000+044v44000=00v0v0000(248884200)842224800/11248gg00^4ah000000"
    "_0000000v0:0cc0cc000 000000000?eh1240400";
constexpr int dot_size = 2;
constexpr int letter_width = 6 * dot_size;
constexpr int letter_height = 7 * dot_size;

class Canvas {
 public:
  Canvas(int width, int height)
      : width_(width), height_(height), pixels_(std::size_t{1} * width * height, {255, 255, 255}) {}

  void fill(int left, int top, int width, int height, Rgb colour = {0, 0, 0}) {
    for (int y = std::max(top, 0); y < std::min(top + height, height_); ++y) {
      for (int x = std::max(left, 0); x < std::min(left + width, width_); ++x) {
        pixels_[y * width_ + x] = colour;
      }
    }
  }

  /// `anchor` is the share of the text that lies left of `x`, and `y` is its middle.
  void write(int x, int y, std::string_view text, double anchor) {
    x -= static_cast<int>(anchor * letter_width * static_cast<double>(text.size()));
    for (const char letter : text) {
      const char lower = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter + 32) : letter;
      std::size_t at = 0;
      while (at + 10 < dot_font.size() && dot_font[at] != lower) at += 10;
      for (int row = 0; row < 9; ++row) {
        const char digit = dot_font[at + 1 + row];
        const int dots = digit <= '9' ? digit - '0' : digit - 'a' + 10;
        for (int column = 0; column < 5; ++column) {
          if ((dots >> (4 - column) & 1) == 0) continue;
          fill(x + column * dot_size, y - letter_height / 2 + row * dot_size, dot_size, dot_size);
        }
      }
      x += letter_width;
    }
  }

  [[nodiscard]] std::string png() const {
    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    image.width = width_;
    image.height = height_;
    image.format = PNG_FORMAT_RGB;
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
    std::string bytes(size, '\0');
    if (png_image_write_to_memory(&image, bytes.data(), &size, 0, pixels_.data(), 0, nullptr) ==
        0) {
      throw Error(Fault::internal, std::string("cannot make a PNG: ") + image.message);
    }
    bytes.resize(size);
    return bytes;
  }

 private:
  int width_;
  int height_;
  std::vector<Rgb> pixels_;
};

/// From black through red to pale yellow, growing steadily lighter, so it also prints in grey.
Rgb heat_colour(double share) {
  constexpr std::array<Rgb, 10> stops{{{0, 0, 4},
                                       {27, 12, 65},
                                       {74, 12, 107},
                                       {120, 28, 109},
                                       {165, 44, 96},
                                       {207, 68, 70},
                                       {237, 105, 37},
                                       {251, 155, 6},
                                       {247, 209, 61},
                                       {252, 255, 164}}};
  const double place = std::clamp(share, 0.0, 1.0) * (stops.size() - 1);
  const std::size_t below = std::min(static_cast<std::size_t>(place), stops.size() - 2);
  Rgb colour{};
  for (std::size_t part = 0; part < 3; ++part) {
    colour[part] = static_cast<std::uint8_t>(std::lround(
        std::lerp(stops[below][part], stops[below + 1][part], place - static_cast<double>(below))));
  }
  return colour;
}

std::string picture_label(double value) {
  std::array<char, 32> text{};
  return {text.data(),
          std::to_chars(text.begin(), text.end(), value + 0.0, std::chars_format::general, 4).ptr};
}

/// Calls `mark` with about `wanted` round numbers, and the share of the way at which each lies.
template <typename Mark>
void mark_round_numbers(double from, double to, int wanted, double least_step, const Mark& mark) {
  const double rough = std::abs(to - from) / std::max(wanted, 1);
  if (!std::isnormal(rough)) return;
  const double power = std::pow(10, std::floor(std::log10(rough)));
  const double digit = rough <= power ? 1 : rough <= 2 * power ? 2 : rough <= 5 * power ? 5 : 10;
  const double step = std::max(least_step, power * digit);
  const double first = std::ceil(std::min(from, to) / step - 1e-9);
  for (int index = 0; index <= wanted + 1; ++index) {
    const double value = (first + index) * step;
    if (value <= std::max(from, to) + 1e-9 * step) mark(value, (value - from) / (to - from));
  }
}

/// The span of the colours: values, or their logarithms.
struct ColourScale {
  explicit ColourScale(const ColourMap& map) : is_log(map.decades > 0) {
    for (const double value : map.values) {
      if (!std::isfinite(value) || (is_log && value <= 0)) continue;
      low = std::min(low, value);
      high = std::max(high, value);
    }
    if (low > high) low = high = 1;
    if (is_log) {
      high = std::log10(high);
      low = std::clamp(std::log10(low), high - std::max(map.decades, 1.0), high - 1);
    } else if (low == high) {
      high = low + std::max(1.0, std::abs(low));
    }
  }

  [[nodiscard]] Rgb colour(double value) const {
    if (!std::isfinite(value)) return {160, 160, 160};
    if (is_log) value = value > 0 ? std::log10(value) : low;
    return heat_colour((value / 2 - low / 2) / (high / 2 - low / 2));
  }

  bool is_log;
  double low = std::numeric_limits<double>::infinity();
  double high = -low;
};

/// The mean of the finite values under a pixel, so that shrinking a table loses no thin feature.
double mean_under_pixel(const ColourMap& map, int x, int y, int width, int height) {
  const std::size_t left = map.columns * x / width;
  const std::size_t top = map.rows * y / height;
  double sum = 0;
  double count = 0;
  for (std::size_t row = top; row < std::max(top + 1, map.rows * (y + 1) / height); ++row) {
    for (std::size_t column = left; column < std::max(left + 1, map.columns * (x + 1) / width);
         ++column) {
      const double value = map.values[row * map.columns + column];
      if (!std::isfinite(value)) continue;
      sum += value;
      ++count;
    }
  }
  return count > 0 ? sum / count : std::numeric_limits<double>::quiet_NaN();
}

}  // namespace

std::string to_png(const ColourMap& map) {
  if (map.values.empty() || map.values.size() != map.rows * map.columns) {
    throw Error(Fault::caller, "a picture needs a value for each of its rows and columns");
  }
  const double shape = std::abs((map.down.to - map.down.from) / (map.across.to - map.across.from));
  const double aspect = map.to_scale && std::isnormal(shape) ? std::clamp(shape, 0.3, 2.0) : 0.75;
  const int width = static_cast<int>(720 / std::max(aspect, 1.0));
  const int height = static_cast<int>(width * aspect);
  constexpr int left = 110;
  constexpr int top = 76;
  const int bar = left + width + 24;
  Canvas canvas(bar + 150, top + height + 72);

  const ColourScale scale(map);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      canvas.fill(left + x, top + y, 1, 1,
                  scale.colour(mean_under_pixel(map, x, y, width, height)));
    }
    canvas.fill(bar, top + y, 22, 1, heat_colour(1 - y / (height - 1.0)));
  }
  const auto pixel = [](double share, int length) {
    return static_cast<int>(std::lround(share * (length - 1)));
  };
  mark_round_numbers(
      map.across.from, map.across.to, width / 90, 0, [&](double value, double share) {
        canvas.fill(left + pixel(share, width), top + height, 1, 6);
        canvas.write(left + pixel(share, width), top + height + 20, picture_label(value), 0.5);
      });
  mark_round_numbers(map.down.from, map.down.to, height / 45, 0, [&](double value, double share) {
    canvas.fill(left - 6, top + pixel(share, height), 6, 1);
    canvas.write(left - 10, top + pixel(share, height), picture_label(value), 1);
  });
  mark_round_numbers(scale.high, scale.low, height / 30, scale.is_log ? 1 : 0,
                     [&](double value, double share) {
                       canvas.fill(bar + 22, top + pixel(share, height), 6, 1);
                       canvas.write(bar + 34, top + pixel(share, height),
                                    picture_label(scale.is_log ? std::pow(10, value) : value), 0);
                     });
  canvas.write((bar + 150) / 2, 22, map.title, 0.5);
  canvas.write(12, top - 24, map.down.label, 0);
  canvas.write(left + width / 2, top + height + 48, map.across.label, 0.5);
  return canvas.png();
}

std::string png_in_svg(const std::string& png) {
  const auto number_at = [&](std::size_t at) {
    std::uint32_t number = 0;
    for (const unsigned char byte : png.substr(at, 4)) number = number << 8 | byte;
    return std::to_string(number);
  };
  const std::string size = "width='" + number_at(16) + "' height='" + number_at(20) + "'";
  return "<svg xmlns='http://www.w3.org/2000/svg' " + size + ">\n<image " + size +
         " href='data:image/png;base64," + in_base64(png) + "'/>\n</svg>\n";
}

}  // namespace surefoot::science
