#pragma once

#include <span>

#include "hal/accesses.hpp"
#include "hal/sure_store.hpp"

namespace surefoot {

/// The longest run of an argument's bytes that these stores are known to fill in this launch,
/// counted from the start of its buffer. It is empty where a formula wraps, or is not affine in the
/// ids.
[[nodiscard]] ByteRange footprint(const Launch& launch, std::uint32_t parameter,
                                  std::span<const SureStore> stores);

}  // namespace surefoot
