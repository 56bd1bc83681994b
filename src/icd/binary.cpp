#include "icd/binary.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <string_view>
#include <utility>

namespace surefoot::icd {
namespace {

static_assert(std::endian::native == std::endian::little, "numbers are stored as they are held");

constexpr std::string_view magic = "SUREFOOT";
/// The second version adds a text to each unit, and is written only for a program with SPIR-V.
constexpr std::uint64_t version_for_source = 1;
constexpr std::uint64_t version_for_spirv = 2;
constexpr std::size_t number_size = sizeof(std::uint64_t);

std::uint64_t checksum(std::string_view bytes) {
  return XXH64(bytes.data(), bytes.size(), 0);
}

void append_number(std::string& out, std::uint64_t number) {
  out.append(reinterpret_cast<const char*>(&number), number_size);
}

void append_text(std::string& out, const std::string& text) {
  append_number(out, text.size());
  out += text;
}

/// Past the end it gives zeros and empty texts, and remembers that.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  std::string_view take(std::uint64_t size) {
    overran_ = overran_ || size > rest_.size();
    if (overran_) return {};
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }
  std::uint64_t number() {
    std::uint64_t number = 0;
    take(number_size).copy(reinterpret_cast<char*>(&number), number_size);
    return number;
  }
  std::string text() { return std::string(take(number())); }

  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] bool overran() const { return overran_; }

 private:
  std::string_view rest_;
  bool overran_ = false;
};

/// The stored number of each kind of binary is its place here.
struct Form {
  cl_program_binary_type type;
  BuildGoal goal;
};
constexpr Form forms[] = {
    {CL_PROGRAM_BINARY_TYPE_EXECUTABLE, BuildGoal::build},
    {CL_PROGRAM_BINARY_TYPE_EXECUTABLE, BuildGoal::link},
    {CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT, BuildGoal::compile},
    {CL_PROGRAM_BINARY_TYPE_LIBRARY, BuildGoal::link},
};

Error invalid(std::string_view reason) {
  return make_error(Fault::caller, CL_INVALID_BINARY, "the binary {}", reason);
}

Result<Binary> decode_body(Reader body, std::uint64_t version) {
  const std::uint64_t form = body.number();
  if (form >= std::size(forms)) return invalid("is of an unknown kind");
  ProgramSource source{.goal = forms[form].goal, .link_options = body.text()};
  for (std::uint64_t units = body.number(); units != 0 && !body.overran(); --units) {
    source.units.push_back({.text = body.text(), .options = body.text(), .directory = body.text()});
    if (version == version_for_spirv) source.units.back().spirv = body.text();
  }
  const bool units_suit_goal =
      source.goal == BuildGoal::link ? !source.units.empty() : source.units.size() == 1;
  if (body.overran() || !body.rest().empty() || !units_suit_goal) return invalid("is malformed");
  return Binary{forms[form].type, std::make_shared<ProgramSource>(std::move(source))};
}

}  // namespace

Bytes encode_binary(const Binary& binary) {
  if (!binary.source) return {};
  const auto form = std::ranges::find_if(forms, [&](const Form& candidate) {
    return candidate.type == binary.type && candidate.goal == binary.source->goal;
  });
  const bool has_spirv = std::ranges::any_of(binary.source->units, &SourceUnit::is_spirv);
  std::string body;
  append_number(body, form - std::begin(forms));
  append_text(body, binary.source->link_options);
  append_number(body, binary.source->units.size());
  for (const SourceUnit& unit : binary.source->units) {
    append_text(body, unit.text);
    append_text(body, unit.options);
    append_text(body, unit.directory);
    if (has_spirv) append_text(body, unit.spirv);
  }
  std::string whole(magic);
  append_number(whole, has_spirv ? version_for_spirv : version_for_source);
  append_number(whole, checksum(body));
  whole += body;
  const auto bytes = std::as_bytes(std::span(whole));
  return {bytes.begin(), bytes.end()};
}

Result<Binary> decode_binary(std::span<const std::byte> bytes) {
  Reader reader({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  if (reader.take(magic.size()) != magic) return invalid("is not Surefoot's");
  const std::uint64_t version = reader.number();
  if (version != version_for_source && version != version_for_spirv)
    return invalid("is of another version of the format");
  const std::uint64_t expected = reader.number();
  if (checksum(reader.rest()) != expected) return invalid("is damaged");
  return decode_body(reader, version);
}

}  // namespace surefoot::icd
