#include <sys/auxv.h>

#include "platform/target.hpp"

namespace surefoot::os {

std::string_view architecture() {
  return "64-bit Arm";
}

std::span<const Target> targets() {
  return arm64_targets();
}

// The kernel reports what all cores have, where they are of several kinds.
std::span<const Target> host_targets() {
  const auto has = [](unsigned long bits) { return (getauxval(AT_HWCAP) & bits) == bits; };
  if (!has(HWCAP_ATOMICS | HWCAP_FPHP | HWCAP_ASIMDHP)) return targets().first(1);
  return targets().first(has(HWCAP_ASIMDDP | HWCAP_ASIMDRDM | HWCAP_LRCPC | HWCAP_CRC32) ? 3 : 2);
}

}  // namespace surefoot::os
