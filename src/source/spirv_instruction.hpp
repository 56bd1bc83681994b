#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

// A SPIR-V module as a sequence of instructions. All of this is safe on any bytes.
namespace surefoot::spirv {

using Word = std::uint32_t;

inline constexpr std::size_t header_size = 5 * sizeof(Word);

/// The opcodes that Surefoot itself reads or writes.
enum class Op : std::uint16_t {
  name = 5,
  ext_inst = 12,
  entry_point = 15,
  capability = 17,
  type_void = 19,
  type_int = 21,
  type_float = 22,
  type_vector = 23,
  type_array = 28,
  type_struct = 30,
  type_pointer = 32,
  constant = 43,
  spec_constant_true = 48,
  spec_constant_false = 49,
  spec_constant = 50,
  spec_constant_op = 52,
  function = 54,
  function_parameter = 55,
  function_end = 56,
  variable = 59,
  ptr_access_chain = 67,
  decorate = 71,
  group_decorate = 74,
  composite_construct = 80,
  composite_extract = 81,
  composite_insert = 82,
  u_convert = 113,
  s_convert = 114,
  convert_ptr_to_u = 117,
  s_negate = 126,
  f_negate = 127,
  i_sub = 130,
  shift_right_logical = 194,
  shift_right_arithmetic = 195,
  shift_left_logical = 196,
  bit_count = 205,
  size_of = 321,
  ptr_diff = 403,
};

/// A view of whole words, at any alignment. The first has the length and the opcode.
struct Instruction {
  std::string_view bytes;

  /// Past the end it gives zeros, which are no ids.
  Word operator[](std::size_t index) const {
    Word word = 0;
    if (index < size()) std::memcpy(&word, &bytes[index * sizeof word], sizeof word);
    return word;
  }
  /// In words.
  [[nodiscard]] std::size_t size() const { return bytes.size() / sizeof(Word); }
  [[nodiscard]] Op op() const { return static_cast<Op>((*this)[0] & 0xffff); }
  [[nodiscard]] Word back() const { return (*this)[size() - 1]; }

  [[nodiscard]] std::vector<Word> words_from(std::size_t index) const {
    std::vector<Word> words;
    for (; index < size(); ++index) words.push_back((*this)[index]);
    return words;
  }
  [[nodiscard]] std::string string_at(std::size_t index) const {
    const std::string_view rest = bytes.substr(std::min(index, size()) * sizeof(Word));
    return std::string(rest.substr(0, rest.find('\0')));
  }
};

/// Returns how many bytes of the module lie before the first instruction whose length is wrong.
std::size_t for_each_instruction(std::string_view module, const auto& visit) {
  std::string_view rest = module.substr(std::min(header_size, module.size()));
  while (true) {
    const std::size_t size = (Instruction{rest}[0] >> 16) * sizeof(Word);
    if (size == 0 || size > rest.size()) return module.size() - rest.size();
    visit(Instruction{rest.substr(0, size)});
    rest.remove_prefix(size);
  }
}

}  // namespace surefoot::spirv
