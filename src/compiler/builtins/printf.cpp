#include "compiler/builtins/printf.hpp"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <span>

#include "compiler/builtins/print_buffer.hpp"

namespace surefoot::builtins {
namespace {

/// %[flags][width][.precision][v<components>][length]<conversion>
struct Specification {
  std::string flags;
  int width = 0;
  int precision = -1;
  unsigned components = 1;
  unsigned bits = 0;  ///< What the length says of an integer, or 0.
  char conversion = 0;
};

struct Argument {
  PrintfArgument type;
  std::span<const std::uint64_t> components;
};

bool is_one_of(char letter, std::string_view letters) {
  return letters.find(letter) != std::string_view::npos;
}

class Formatter {
 public:
  Formatter(std::string_view format, std::span<const std::uint64_t> words, std::size_t room)
      : rest_(format), words_(words), room_(room) {}

  /// False if a specification could not be followed.
  bool run() {
    bool followed = true;
    while (!rest_.empty() && fits()) {
      const std::string_view start = rest_;
      if (take("%%")) {
        text_ += '%';
      } else if (!take("%")) {
        text_ += rest_.substr(0, rest_.find('%'));
        rest_.remove_prefix(std::min(rest_.find('%'), rest_.size()));
      } else if (!convert(specification())) {
        text_ += start.substr(0, start.size() - rest_.size());
        followed = false;
      }
    }
    return followed;
  }

  [[nodiscard]] bool fits() const { return !overflowed_ && text_.size() <= room_; }
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  bool take(std::string_view prefix) {
    if (!rest_.starts_with(prefix)) return false;
    rest_.remove_prefix(prefix.size());
    return true;
  }

  char take_one_of(std::string_view letters) {
    const char letter = !rest_.empty() && is_one_of(rest_[0], letters) ? rest_[0] : '\0';
    if (letter != 0) rest_.remove_prefix(1);
    return letter;
  }

  /// Sizes stop just past what could be printed, so that none overflows or takes long to refuse.
  int number() {
    constexpr int limit = longest_call + 1;
    if (take("*")) {
      const Argument given = next_argument();
      if (given.components.empty()) return 0;
      return std::clamp(static_cast<int>(given.components[0]), -limit, limit);
    }
    int value = 0;
    while (const char digit = take_one_of("0123456789")) {
      value = std::min(value * 10 + (digit - '0'), limit);
    }
    return value;
  }

  Specification specification() {
    Specification parsed;
    while (const char flag = take_one_of("-+ #0")) parsed.flags += flag;
    parsed.width = number();
    if (take(".")) parsed.precision = number();
    if (take("v")) parsed.components = number();
    if (take("hh")) {
      parsed.bits = 8;
    } else if (take("hl")) {
      parsed.bits = 32;
    } else if (take("h")) {
      parsed.bits = 16;
    } else if (take("ll") || take_one_of("lzjt") != 0) {
      parsed.bits = 64;
    }
    parsed.conversion = take_one_of("diouxXfFeEgGaAcsp");
    return parsed;
  }

  Argument next_argument() {
    if (words_.empty()) return {};
    const auto type = std::bit_cast<PrintfArgument>(words_[0]);
    const Argument argument{type, words_.subspan(1, type.width)};
    words_ = words_.subspan(1 + type.width);
    return argument;
  }

  static bool suits(char conversion, PrintfArgument::Kind kind) {
    if (is_one_of(conversion, "fFeEgGaA")) return kind == PrintfArgument::real;
    return conversion == 's' ? kind == PrintfArgument::pointer : kind != PrintfArgument::real;
  }

  bool convert(const Specification& specification) {
    if (specification.conversion == 0) return false;
    const auto [type, components] = next_argument();
    if (components.empty() || components.size() != specification.components ||
        !suits(specification.conversion, type.kind)) {
      return false;
    }
    for (const std::uint64_t& component : components) {
      if (&component != components.data()) text_ += ',';
      convert_component(specification, type, component);
    }
    return true;
  }

  void convert_component(const Specification& specification, PrintfArgument type,
                         std::uint64_t word) {
    const char conversion = specification.conversion;
    if (type.kind == PrintfArgument::real)
      return append(specification, "", std::bit_cast<double>(word));
    if (conversion == 'c') return append(specification, "", static_cast<int>(word));
    if (conversion == 'p') return append(specification, "", reinterpret_cast<void*>(word));
    if (conversion == 's') {
      return append(specification, "", word != 0 ? reinterpret_cast<const char*>(word) : "(null)");
    }
    const unsigned given = type.kind == PrintfArgument::pointer ? 64 : type.bits;
    const unsigned usual = specification.components > 1 ? given : 32;
    const unsigned unused =
        64 - std::min(specification.bits != 0 ? specification.bits : usual, given);
    if (is_one_of(conversion, "di")) {
      return append(specification, "l", static_cast<std::int64_t>(word << unused) >> unused);
    }
    append(specification, "l", word << unused >> unused);
  }

  template <typename T>
  void append(const Specification& specification, const char* length, T value) {
    const std::string format =
        "%" + specification.flags + "*.*" + length + specification.conversion;
    const auto write = [&](char* to, std::size_t size) {
      return std::snprintf(to, size, format.c_str(), specification.width, specification.precision,
                           value);
    };
    const int size = fits() ? write(nullptr, 0) : -1;
    if (size < 0 || text_.size() + size > room_) {
      overflowed_ = true;
      return;
    }
    const std::size_t start = text_.size();
    text_.resize(start + size);
    write(&text_[start], size + 1);
  }

  std::string_view rest_;
  std::span<const std::uint64_t> words_;
  std::size_t room_;
  std::string text_;
  bool overflowed_ = false;
};

}  // namespace

int print(const char* format, const std::uint64_t* words, std::size_t word_count) {
  if (format == nullptr) return -1;
  PrintBuffer& output = PrintBuffer::current();
  Formatter formatter(format, {words, word_count}, std::min(longest_call, output.room()));
  const bool followed = formatter.run();
  if (formatter.fits() && output.add(formatter.text())) return followed ? 0 : -1;
  output.count_dropped_call();
  return -1;
}

}  // namespace surefoot::builtins
