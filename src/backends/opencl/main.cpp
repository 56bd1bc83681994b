#include <string>

#include "backends/opencl/vendor_library.hpp"
#include "ipc/serve.hpp"
#include "platform/streams.hpp"

int main(int argc, char** argv) {
  using namespace surefoot;
  if (argc != 2 || argv[1][0] == '\0' || argv[1][0] == '-') {
    os::write_stderr("surefoot-driver hosts one OpenCL driver. Only Surefoot itself starts it.\n");
    return 2;
  }
  serve([library = std::string(argv[1])] { return driver::load_vendor_library(library); });
}
