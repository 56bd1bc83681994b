// `surefoot-cpu dump` and `pass` for Arm, on any machine. Give `--level`.

#include "backends/cpu/inspect.hpp"

int main(int count, char** arguments) {
  return surefoot::engine::inspect({arguments + 1, arguments + count},
                                   surefoot::os::arm64_targets());
}
