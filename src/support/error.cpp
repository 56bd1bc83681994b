#include "support/error.hpp"

#include <CL/cl.h>

#include <cerrno>
#include <cstring>

#include "platform/resource_limits.hpp"

namespace surefoot {

Error system_error(const std::string& what) {
  const int error = errno;
  const char* reason = strerrordesc_np(error);  // Unlike strerror, safe in threads and any locale.
  return make_error(Fault::internal, CL_OUT_OF_HOST_MEMORY, "{}: {}{}", what,
                    reason != nullptr ? reason : "unknown error", os::limit_behind(error));
}

}  // namespace surefoot
