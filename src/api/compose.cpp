#include "api/compose.hpp"

#include <CL/cl.h>

#include <algorithm>
#include <cmath>

#include "api/errors.hpp"
#include "platform/files.hpp"
#include "source/tokenizer.hpp"

namespace surefoot::v1 {
namespace {

constexpr std::size_t largest_source = std::size_t{64} << 20;

constexpr std::string_view philox_header =
#include "philox_text.inc"
    ;

/// Hexadecimal, so that no compiler rounds it.
std::string float_literal(double number, std::string_view type, std::string_view suffix) {
  if (std::isnan(number)) return fmt::format("(({})NAN)", type);
  if (std::isinf(number)) return fmt::format("(({}){}INFINITY)", type, number < 0 ? "-" : "");
  return fmt::format("({:a}{})", number, suffix);
}

std::string real_types(Precision precision) {
  const bool is_double = precision == Precision::float64;
  const std::string_view type = is_double ? "double" : "float";
  std::string text = is_double ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" : "";
  for (const std::string_view lanes : {"", "2", "3", "4", "8", "16"}) {
    text += fmt::format("typedef {0}{1} real{1};\n#define convert_real{1} convert_{0}{1}\n", type,
                        lanes);
  }
  for (const std::string_view limit : {"EPSILON", "MIN", "MAX"}) {
    text += fmt::format("#define REAL_{0} {1}_{0}\n", limit, is_double ? "DBL" : "FLT");
  }
  return text + fmt::format("#define REAL_IS_DOUBLE {:d}\n#define REAL_PI {}\n", is_double,
                            is_double ? "M_PI" : "M_PI_F");
}

std::string define_line(const Define& define) {
  constexpr std::string_view letters =
      "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  const std::string_view name = define.name;
  const std::size_t end = std::min(name.find_first_not_of(letters), name.size());
  const bool is_function = name.substr(end).starts_with('(') && name.ends_with(')') &&
                           name.find_first_of("\r\n") == std::string_view::npos;
  if (end == 0 || letters.find(name[0]) < 10 || (end != name.size() && !is_function)) {
    detail::refuse(CL_INVALID_BUILD_OPTIONS, "'{}' cannot be the name of a macro", name);
  }
  // On one line, and so without comments: a // would swallow the lines that are joined to it.
  return fmt::format("#define {} {}\n\n", name, spelled(tokenize(define.value)));
}

std::string option_word(std::string_view text) {
  std::string word = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') word += '\\';
    word += letter;
  }
  return word + '"';
}

}  // namespace

Define::Define(std::string macro, float number)
    : Define(std::move(macro), float_literal(number, "float", "f")) {}

Define::Define(std::string macro, double number)
    : Define(std::move(macro), float_literal(number, "double", "")) {}

CapturedFile detail::compose(const Source& source, const BuildOptions& options) {
  if (source.text.size() > largest_source) {
    refuse(CL_INVALID_VALUE, "{} is larger than {} MiB", source.name, largest_source >> 20);
  }
  std::string prelude = options.precision ? real_types(*options.precision) : "";
  for (const Define& define : options.defines) prelude += define_line(define);
  std::string flags = options.flags;
  if (options.precision == Precision::float32) flags += " -cl-single-precision-constant";
  for (const std::string& directory : options.include_directories) {
    flags += " -I " + option_word(directory);
  }
  std::map<std::string, std::string> headers;
  for (const Source& header : options.headers) headers.emplace(header.name, header.text);
  headers.emplace("surefoot/philox.h", philox_header);
  return unwrap(
      capture_file(std::string(source.name), prelude, std::string(source.text), flags, headers));
}

std::string detail::read_source_file(const std::string& path) {
  std::string text = unwrap(os::read_file(path, largest_source));
  if (text.find('\0') != std::string::npos) {
    refuse(CL_INVALID_VALUE, "{} holds NUL bytes: it is binary or UTF-16, and must be UTF-8", path);
  }
  return text;
}

}  // namespace surefoot::v1
