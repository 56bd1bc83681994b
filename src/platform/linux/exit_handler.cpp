#include "platform/exit_handler.hpp"

#include <cstdlib>

namespace surefoot::os {

void call_at_exit(void (*handler)(int status)) {
  on_exit([](int status, void* function) { reinterpret_cast<void (*)(int)>(function)(status); },
          reinterpret_cast<void*>(handler));
}

}  // namespace surefoot::os
