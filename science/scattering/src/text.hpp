#pragma once

#include "common/text.hpp"

namespace surefoot::scattering {

using science::plain_text;
using science::take_line;
using science::take_word;

}  // namespace surefoot::scattering
