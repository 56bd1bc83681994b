#include "support/error.hpp"

#include <CL/cl.h>

#include <cerrno>
#include <cstring>

namespace surefoot {

Error system_error(const std::string& what) {
  const char* reason = strerrordesc_np(errno);  // Unlike strerror, safe in threads and any locale.
  return make_error(Fault::internal, CL_OUT_OF_HOST_MEMORY, "{}: {}", what,
                    reason != nullptr ? reason : "unknown error");
}

}  // namespace surefoot
