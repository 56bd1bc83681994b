#include "source/spirv.hpp"

#include <CL/cl.h>

#include <cstring>
#include <vector>

#include "source/spirv_instruction.hpp"

namespace surefoot::spirv {
namespace {

constexpr Word magic_number = 0x07230203;
constexpr Word spec_id_decoration = 1;
constexpr Word cross_workgroup_storage = 5;
constexpr Word printf_instruction = 184;  // Of the set OpenCL.std.

bool has_instruction(std::string_view module, Op op, std::size_t operand, Word value) {
  bool is_found = false;
  for_each_instruction(module, [&](Instruction each) {
    is_found = is_found || (each.op() == op && each[operand] == value);
  });
  return is_found;
}

struct SpecConstant {
  Word id;
  std::size_t size;
  std::size_t offset;  ///< Of its instruction in the module.
  bool is_boolean;
};

std::vector<SpecConstant> spec_constants(std::string_view module) {
  std::map<Word, Word> spec_ids;
  std::map<Word, std::size_t> type_sizes;
  std::vector<SpecConstant> constants;
  const auto add = [&](Instruction constant, std::size_t size) {
    const auto id = spec_ids.find(constant[2]);
    if (id == spec_ids.end()) return;
    const auto offset = static_cast<std::size_t>(constant.bytes.data() - module.data());
    constants.push_back({id->second, size, offset, constant.op() != Op::spec_constant});
  };
  for_each_instruction(module, [&](Instruction each) {
    const Op op = each.op();
    if (op == Op::decorate && each[2] == spec_id_decoration) {
      spec_ids[each[1]] = each[3];
    } else if (op == Op::group_decorate && spec_ids.contains(each[1])) {
      for (const Word target : each.words_from(2)) spec_ids[target] = spec_ids[each[1]];
    } else if (op == Op::type_int || op == Op::type_float) {
      type_sizes[each[1]] = each[2] / 8;
    } else if (op == Op::spec_constant_true || op == Op::spec_constant_false) {
      add(each, 1);
    } else if (op == Op::spec_constant) {
      const std::size_t size = type_sizes[each[1]];
      if (size <= sizeof(std::uint64_t) && 3 * sizeof(Word) + size <= each.bytes.size())
        add(each, size);
    }
  });
  return constants;
}

template <typename... Args>
Error malformed(fmt::format_string<Args...> message, Args&&... args) {
  return make_error(Fault::caller, CL_BUILD_PROGRAM_FAILURE, message, std::forward<Args>(args)...);
}

}  // namespace

bool is_module(std::string_view bytes) {
  return bytes.size() >= header_size && bytes.size() % sizeof(Word) == 0 &&
         Instruction{bytes}[0] == magic_number;
}

Result<void> check_layout(std::string_view module) {
  if (!is_module(module)) return malformed("the SPIR-V module has no valid header");
  if (module.size() > largest_module)
    return malformed("the SPIR-V module passes the limit of {} MiB", largest_module >> 20);
  bool is_in_function = false;
  const std::size_t sound = for_each_instruction(module, [&](Instruction each) {
    if (each.op() == Op::function || each.op() == Op::function_end)
      is_in_function = each.op() == Op::function;
  });
  if (sound != module.size())
    return malformed("the SPIR-V module's instruction at byte {} has a wrong length", sound);
  if (is_in_function) return malformed("the SPIR-V module ends inside a function");
  return {};
}

std::map<std::uint32_t, std::size_t> constant_sizes(std::string_view module) {
  std::map<std::uint32_t, std::size_t> sizes;
  for (const SpecConstant& constant : spec_constants(module))
    sizes.emplace(constant.id, constant.size);
  return sizes;
}

std::string specialised(std::string module, const ConstantValues& values) {
  for (const auto& [id, size, offset, is_boolean] : spec_constants(module)) {
    const auto value = values.find(id);
    if (value == values.end()) continue;
    if (is_boolean) {
      const Op op = value->second != 0 ? Op::spec_constant_true : Op::spec_constant_false;
      std::memcpy(&module[offset], &op, sizeof op);
    } else {
      std::memcpy(&module[offset + 3 * sizeof(Word)], &value->second, size);
    }
  }
  return module;
}

bool declares_capability(std::string_view module, std::uint32_t capability) {
  return has_instruction(module, Op::capability, 1, capability);
}

bool may_print(std::string_view module) {
  // It may also import the function by name.
  return has_instruction(module, Op::ext_inst, 4, printf_instruction) ||
         module.find("printf") != std::string_view::npos;
}

bool has_variables(std::string_view module) {
  return has_instruction(module, Op::variable, 3, cross_workgroup_storage);
}

}  // namespace surefoot::spirv
