// Before 3.14, Python ends a daemon thread that asks for the GIL during shutdown with pthread_exit.
// Unwinding through C++ frames would then abort the process, so such a thread sleeps for good
// instead, as it does in later versions. The linker's --wrap sends those requests here.
//
// This file is compiled without exceptions, so that the handlers run before any unwinding.

#include <Python.h>
#include <pthread.h>
#include <unistd.h>

namespace {

void sleep_for_good(void* /*nothing*/) {
  for (;;) pause();
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {

void __real_PyEval_RestoreThread(PyThreadState* thread);
PyGILState_STATE __real_PyGILState_Ensure();

void __wrap_PyEval_RestoreThread(PyThreadState* thread) {
  pthread_cleanup_push(sleep_for_good, nullptr);
  __real_PyEval_RestoreThread(thread);
  pthread_cleanup_pop(0);
}

PyGILState_STATE __wrap_PyGILState_Ensure() {
  volatile PyGILState_STATE state = PyGILState_LOCKED;
  pthread_cleanup_push(sleep_for_good, nullptr);
  state = __real_PyGILState_Ensure();
  pthread_cleanup_pop(0);
  return state;
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
