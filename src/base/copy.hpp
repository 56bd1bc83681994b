#pragma once

#include <cstddef>

namespace surefoot {

/// As memmove, but a large copy is shared among several threads, since one cannot keep up with a
/// GPU's bus. Copying memory onto itself touches nothing.
void copy_bytes(void* target, const void* source, std::size_t size);

}  // namespace surefoot
