#include <CL/cl.h>

#include <filesystem>

#include "cli/commands.hpp"
#include "platform/files.hpp"
#include "platform/handover.hpp"

namespace surefoot::cli {

Exit run_tool(const ToolRequest& request) {
  std::vector<std::string> command = request.command;
  const std::string name = command.front();
  command.front() = os::install_root() + "/bin/surefoot-" + name;
  if (std::error_code ignored; !std::filesystem::exists(command.front(), ignored)) {
    return fail(Exit::not_found,
                make_error(Fault::caller, CL_INVALID_VALUE,
                           "'surefoot {}' was not built or installed: {} is missing. Configuring "
                           "the build names any library that it lacks",
                           name, command.front()));
  }
  return fail(Exit::cannot_run, os::exec(command).error);
}

}  // namespace surefoot::cli
