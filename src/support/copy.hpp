#pragma once

#include <cstddef>

namespace surefoot {

/// When a copy will be read. One that is only kept is quicker to write, past the caches.
enum class Needed { soon, perhaps_never };

/// As memmove, but a large copy is shared among several threads, since one cannot keep up with a
/// GPU's bus. Copying memory onto itself touches nothing.
void copy_bytes(void* target, const void* source, std::size_t size, Needed needed = Needed::soon);

}  // namespace surefoot
