#pragma once

#include "support/error.hpp"

// Apart from descriptor.hpp, which science/ includes beside the public API's `Error`.
namespace surefoot::os {

/// For what cannot be done because `Descriptor::get` gave -1.
[[nodiscard]] Error closed_descriptor_error();

}  // namespace surefoot::os
