#pragma once

#include "icd/request.hpp"

// What shared virtual memory and Intel's unified shared memory have in common. Each checks its
// arguments, and those that prepare a request give it its command.
namespace surefoot::icd {

void free_svm(cl_context handle, void* address);

/// Either side may be the host's own memory.
void prepare_svm_copy(Request& request, void* target, const void* source, std::size_t size);
void prepare_svm_fill(Request& request, void* target, const void* pattern, std::size_t pattern_size,
                      std::size_t size);
/// Data moves when a command needs it, so a migration has no command.
void check_svm_migration(const Request& request, const void* address, std::size_t size,
                         cl_mem_migration_flags flags);

}  // namespace surefoot::icd
