#pragma once

#include <string_view>

namespace surefoot::os {

/// Writes to the process's stderr. A closed pipe or a full file loses the text, and raises no
/// signal. So does a file of the program's own that has taken the number of a closed stderr.
void write_stderr(std::string_view text);

/// Writes what a kernel printed, in order with the program's own C output.
void write_stdout(std::string_view text);

}  // namespace surefoot::os
