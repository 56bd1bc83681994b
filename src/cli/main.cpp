#include <cstdio>

#include "cli/commands.hpp"
#include "platform/streams.hpp"
#include "support/text.hpp"

namespace surefoot::cli {

Exit fail(Exit status, const Error& error) {
  os::write_stderr("surefoot: " + printable(error.message) + "\n");
  return status;
}

Exit print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) {
    return Exit::success;
  }
  return fail(Exit::failure, system_error("cannot write to stdout"));
}

namespace {

Exit dispatch(std::vector<std::string> words) {
  const auto invocation = parse_arguments(std::move(words));
  if (!invocation) return fail(Exit::usage, invocation.error());
  if (const auto* show = std::get_if<ShowText>(&invocation->request)) return print(show->text);
  if (const auto* tool = std::get_if<ToolRequest>(&invocation->request)) return run_tool(*tool);

  const auto settings = load_settings(invocation->flags);
  if (!settings) return fail(Exit::usage, settings.error());
  set_log_level(settings->log);
  if (const auto* request = std::get_if<RunRequest>(&invocation->request)) {
    return run(*request, *settings, invocation->flags);
  }
  if (const auto* request = std::get_if<DoctorRequest>(&invocation->request)) {
    return doctor(*request, *settings);
  }
  if (const auto* request = std::get_if<CheckRequest>(&invocation->request)) {
    return check(*request, *settings);
  }
  return list_devices(std::get<DevicesRequest>(invocation->request), *settings);
}

}  // namespace
}  // namespace surefoot::cli

int main(int argc, char** argv) {
  return static_cast<int>(surefoot::cli::dispatch({argv + std::min(argc, 1), argv + argc}));
}
