#include "common/npy.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>
#include <optional>
#include <utility>

#include "common/error.hpp"
#include "common/files.hpp"

namespace surefoot::science {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view npy_magic = "\x93NUMPY";
constexpr std::size_t npy_longest_header = 65535;
constexpr std::size_t npy_longest_preamble = 12;
constexpr std::size_t npy_most_axes = 64;

/// Reads the Python literal that describes the array.
class NpyDictionary {
 public:
  NpyDictionary(std::string_view text, const std::string& source) : rest_(text), source_(source) {}

  NpyHeader read() {
    NpyHeader header;
    unsigned seen = 0;
    expect("{");
    while (!accept("}")) {
      const std::string_view key = quoted();
      expect(":");
      if (key == "descr") {
        read_type(header);
        seen |= 1U;
      } else if (key == "fortran_order") {
        header.fortran_order = accept("True");
        if (!header.fortran_order) expect("False");
        seen |= 2U;
      } else if (key == "shape") {
        header.shape = shape();
        seen |= 4U;
      } else {
        damaged("it has the unknown key '" + std::string(key.substr(0, 40)) + "'");
      }
      if (!accept(",") && !rest_.starts_with("}")) damaged("a comma is missing");
    }
    if (seen != 7) damaged("it lacks descr, fortran_order or shape");
    return header;
  }

 private:
  [[noreturn]] void damaged(const std::string& how) const {
    reject_file(source_, "its header is damaged: " + how);
  }

  void skip_space() {
    rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(" \t\r\n")));
  }

  bool accept(std::string_view token) {
    skip_space();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) damaged("'" + std::string(token) + "' is missing");
  }

  std::string_view quoted() {
    const char quote = accept("\"") ? '"' : '\'';
    if (quote == '\'') expect("'");
    const std::size_t end = rest_.find(quote);
    if (end == std::string_view::npos) damaged("a quote is not closed");
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  void read_type(NpyHeader& header) {
    if (accept("[")) reject_file(source_, "it holds records; save each field on its own");
    const std::string_view whole = quoted();
    std::string_view code = whole;
    header.big_endian = code.starts_with('>');
    if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
    if (code == "?") code = "b1";
    for (const std::string_view known :
         {"b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"}) {
      if (code != known) continue;
      header.type = {code[0], static_cast<std::size_t>(code[1] - '0')};
      return;
    }
    reject_file(source_, "its type is '" + std::string(whole.substr(0, 40)) +
                             "', not bool, an integer or a real number of up to 8 bytes");
  }

  std::vector<std::size_t> shape() {
    std::vector<std::size_t> sizes;
    expect("(");
    while (!accept(")")) {
      if (sizes.size() == npy_most_axes) reject_file(source_, "it has more than 64 axes");
      const auto [end, error] =
          std::from_chars(rest_.data(), rest_.data() + rest_.size(), sizes.emplace_back());
      if (error != std::errc()) damaged("the shape is not a list of sizes");
      rest_.remove_prefix(end - rest_.data());
      accept("L");  // Python 2's long integers.
      if (!accept(",") && !rest_.starts_with(")")) damaged("a comma is missing");
    }
    return sizes;
  }

  std::string_view rest_;
  const std::string& source_;
};

std::optional<std::size_t> npy_data_size(NpyType type, std::span<const std::size_t> shape) {
  // As in NumPy, an empty axis does not excuse the others from having a product that fits.
  auto bytes = static_cast<std::ptrdiff_t>(type.size);
  for (const std::size_t size : shape) {
    if (size != 0 && __builtin_mul_overflow(bytes, size, &bytes)) return std::nullopt;
  }
  return std::ranges::count(shape, 0) != 0 ? 0 : bytes;
}

std::string npy_in_c_order(const NpyArray& array) {
  const std::vector<std::size_t>& shape = array.shape;
  const std::size_t width = array.type.size;
  std::vector<std::size_t> strides(shape.size(), width);
  for (std::size_t axis = 1; axis < shape.size(); ++axis) {
    strides[axis] = strides[axis - 1] * shape[axis - 1];
  }
  std::string ordered(array.bytes.size(), '\0');
  std::vector<std::size_t> index(shape.size());
  for (std::size_t to = 0, from = 0; to < ordered.size(); to += width) {
    std::memcpy(&ordered[to], &array.bytes[from], width);
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      from += strides[axis];
      if (++index[axis] < shape[axis]) break;
      from -= strides[axis] * std::exchange(index[axis], 0);
    }
  }
  return ordered;
}

NpyArray make_npy_array(const NpyHeader& header, std::string data, const std::string& source) {
  NpyArray array{source, header.type, header.shape, std::move(data)};
  std::string& bytes = array.bytes;
  for (std::size_t at = 0; header.big_endian && at < bytes.size(); at += array.type.size) {
    std::reverse(&bytes[at], &bytes[at] + array.type.size);
  }
  if (array.type.kind == 'b') {
    for (char& byte : bytes) byte = byte != 0 ? 1 : 0;
  }
  if (header.fortran_order && header.shape.size() > 1) bytes = npy_in_c_order(array);
  return array;
}

float float_from_half(std::uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const auto fraction = static_cast<float>(bits & 1023);
  float size =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
  if (exponent == 31) size = fraction == 0 ? INFINITY : NAN;
  return bits >> 15 != 0 ? -size : size;
}

/// Calls `visit` with a zero of the C++ type. float16 has none.
template <typename Visitor>
void with_npy_type(NpyType type, const Visitor& visit) {
  const auto any_of = [&](auto... zeros) {
    return ((type == npy_type_of<decltype(zeros)> && (visit(zeros), true)) || ...);
  };
  if (!any_of(false, std::int8_t{}, std::int16_t{}, std::int32_t{}, std::int64_t{}, std::uint8_t{},
              std::uint16_t{}, std::uint32_t{}, std::uint64_t{}, 0.0F, 0.0)) {
    throw Error(Fault::caller, "there is no C++ type for " + type.name());
  }
}

/// Holds every value of every type exactly, so that conversions need not be made for each pair.
using NpyValue = long double;
static_assert(std::numeric_limits<NpyValue>::digits >= 64);

void widen_npy_values(NpyType type, const char* from, std::span<NpyValue> values) {
  const bool is_half = type == NpyType{'f', 2};
  with_npy_type(is_half ? npy_type_of<std::uint16_t> : type, [&](auto element) {
    for (NpyValue& value : values) {
      std::memcpy(&element, std::exchange(from, from + sizeof element), sizeof element);
      value = element;
    }
  });
  if (!is_half) return;
  for (NpyValue& value : values) value = float_from_half(static_cast<std::uint16_t>(value));
}

}  // namespace

NpyHeader read_npy_header(std::string_view start, std::size_t file_size,
                          const std::string& source) {
  if (start.starts_with("PK")) reject_file(source, "it is a .npz archive; unzip it first");
  if (!is_npy(start)) reject_file(source, "it is not a .npy file");
  if (start.size() < npy_longest_preamble) reject_file(source, "it ends within its header");
  const int version = static_cast<unsigned char>(start[6]);
  if (version < 1 || version > 3) {
    reject_file(source, "its format is version " + std::to_string(version) + ", not 1, 2 or 3");
  }
  const std::size_t preamble = version == 1 ? 10 : npy_longest_preamble;
  std::uint32_t length = 0;
  std::memcpy(&length, &start[8], preamble - 8);
  if (length > npy_longest_header) reject_file(source, "its header is longer than 64 KiB");
  if (length > start.size() - preamble) reject_file(source, "it ends within its header");

  NpyHeader header = NpyDictionary(start.substr(preamble, length), source).read();
  header.data_start = preamble + length;
  const auto needed = npy_data_size(header.type, header.shape);
  if (!needed) reject_file(source, "its shape is too large");
  if (const std::size_t present = file_size - header.data_start; present < *needed) {
    reject_file(source, "it is cut short: its shape needs " + std::to_string(*needed) +
                            " bytes of data, and it has " + std::to_string(present));
  }
  return header;
}

std::string NpyType::name() const {
  if (kind == 'b') return "bool";
  return (kind == 'f' ? "float" : kind == 'i' ? "int" : "uint") + std::to_string(8 * size);
}

void NpyArray::convert(NpyType to, void* target) const {
  if (to == type) {
    std::ranges::copy(bytes, static_cast<char*>(target));
    return;
  }
  constexpr std::size_t batch = 1024;
  std::vector<NpyValue> values;
  for (std::size_t first = 0; first < size(); first += batch) {
    values.resize(std::min(batch, size() - first));
    widen_npy_values(type, &bytes[first * type.size], values);
    with_npy_type(to, [&]<typename T>(T) {
      using Limits = std::numeric_limits<T>;
      for (std::size_t at = 0; at < values.size(); ++at) {
        const NpyValue value = values[at];
        if (Limits::is_integer && to.kind != 'b' &&
            !(value >= Limits::lowest() && value <= Limits::max() &&
              static_cast<T>(value) == value)) {
          reject_file(source, "element " + std::to_string(first + at) + " of its " + type.name() +
                                  " data does not fit " + to.name());
        }
        static_cast<T*>(target)[first + at] = static_cast<T>(value);
      }
    });
  }
}

bool is_npy(std::string_view start) {
  return start.starts_with(npy_magic);
}

NpyArray parse_npy(std::string_view contents, const std::string& source) {
  const NpyHeader header = read_npy_header(contents, contents.size(), source);
  const std::size_t size = *npy_data_size(header.type, header.shape);
  return make_npy_array(header, std::string(contents.substr(header.data_start, size)), source);
}

NpyArray read_npy(const std::string& path) {
  const InputFile file(path);
  const NpyHeader header = read_npy_header(
      file.read_some(0, npy_longest_preamble + npy_longest_header), file.size(), path);
  std::string data;
  try {
    data.resize(*npy_data_size(header.type, header.shape));
  } catch (const std::bad_alloc&) {
    reject_file(path, "its data does not fit in memory");
  }
  file.read_at(header.data_start, std::as_writable_bytes(std::span(data)));
  return make_npy_array(header, std::move(data), path);
}

std::string npy_header(NpyType type, std::span<const std::size_t> shape) {
  if (shape.size() > npy_most_axes) throw Error(Fault::caller, ".npy allows at most 64 axes");
  std::string text = std::string("{'descr': '") + (type.size == 1 ? '|' : '<') + type.kind +
                     std::to_string(type.size) + "', 'fortran_order': False, 'shape': (";
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    text += (axis == 0 ? "" : ", ") + std::to_string(shape[axis]);
  }
  text += shape.size() == 1 ? ",), }" : "), }";
  constexpr std::size_t preamble = 10;
  constexpr std::size_t alignment = 64;
  text.append(alignment - 1 - (preamble + text.size()) % alignment, ' ') += '\n';
  return std::string(npy_magic) + '\1' + '\0' + static_cast<char>(text.size() & 255) +
         static_cast<char>(text.size() >> 8) + text;
}

std::string encode_npy(NpyType type, std::span<const std::byte> bytes,
                       std::span<const std::size_t> shape) {
  if (npy_data_size(type, shape) != bytes.size()) {
    throw Error(Fault::caller, "the elements of a .npy file do not fill its shape");
  }
  return npy_header(type, shape).append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
}

}  // namespace surefoot::science
