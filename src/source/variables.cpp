#include "source/variables.hpp"

#include <algorithm>

#include "source/build_options.hpp"
#include "source/spirv.hpp"

namespace surefoot {

bool may_have_variables(const ProgramSource& source) {
  return std::ranges::any_of(source.units, [](const SourceUnit& unit) {
    return unit.is_spirv() ? spirv::has_variables(unit.spirv)
                           : language_version(unit.options) >= 200U;
  });
}

}  // namespace surefoot
