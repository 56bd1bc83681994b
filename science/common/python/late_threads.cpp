// Before 3.14, Python ends a daemon thread that asks for the GIL during shutdown. Unwinding through
// C++ frames would then abort the process, so such a thread sleeps for good instead, as it does in
// later versions. The linker's --wrap sends those requests here.

#include <Python.h>

#include "platform/thread_exit.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {

void __real_PyEval_RestoreThread(void* thread);
PyGILState_STATE __real_PyGILState_Ensure();

void __wrap_PyEval_RestoreThread(void* thread) {
  surefoot::os::call_or_sleep_for_good(__real_PyEval_RestoreThread, thread);
}

PyGILState_STATE __wrap_PyGILState_Ensure() {
  PyGILState_STATE state = PyGILState_LOCKED;
  surefoot::os::call_or_sleep_for_good(
      [](void* result) { *static_cast<PyGILState_STATE*>(result) = __real_PyGILState_Ensure(); },
      &state);
  return state;
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
