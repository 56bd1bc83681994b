#include "platform/target.hpp"

namespace surefoot::os {

std::string_view architecture() {
  return "x86-64";
}

std::span<const Target> targets() {
  return x86_targets();
}

std::span<const Target> host_targets() {
  if (__builtin_cpu_supports("x86-64-v4")) return targets().first(4);
  if (__builtin_cpu_supports("x86-64-v3")) return targets().first(3);
  return targets().first(__builtin_cpu_supports("x86-64-v2") ? 2 : 1);
}

}  // namespace surefoot::os
