// Compiles {fmt} once, for sources that include only <fmt/core.h>. Its shared library would bring
// the system's libstdc++ into processes that must not have it.
#include <fmt/format-inl.h>
