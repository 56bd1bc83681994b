// A distribution's archives are compiled for programs, and reach libc's three streams in a way that
// a shared object cannot. The linker's --wrap sends them to these copies instead.

#include <cstdio>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
extern FILE* __real_stdin;
extern FILE* __real_stdout;
extern FILE* __real_stderr;
FILE* __wrap_stdin = __real_stdin;
FILE* __wrap_stdout = __real_stdout;
FILE* __wrap_stderr = __real_stderr;
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
