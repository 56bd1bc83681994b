#include "common/program.hpp"

#include <cerrno>
#include <cstdio>
#include <new>
#include <system_error>

#include "common/error.hpp"
#include "platform/streams.hpp"
#include "surefoot/log.hpp"

namespace surefoot::science {
namespace {

std::string& running_program_name() {
  static std::string name = "surefoot";
  return name;
}

int report_failure(int status, std::string_view safe_message) {
  os::write_stderr(running_program_name() + ": " + std::string(safe_message) + "\n");
  return status;
}

}  // namespace

int run_program(const std::string& name, const std::string& description, int argc, char** argv,
                const std::function<void(Command&)>& declare) {
  running_program_name() = name;
  try {
    CommandLine line(name, description);
    declare(line.root());
    const CommandLine::Request request = line.parse(argc, argv);
    if (request.action) return request.action();
    print(request.text);
    return 0;
  } catch (const Error& error) {
    return report_failure(error.fault() == Fault::caller ? exit_usage : exit_failure, error.what());
  } catch (const std::bad_alloc&) {
    return report_failure(exit_failure, "out of memory");
  } catch (const std::exception& error) {
    return report_failure(exit_failure, escaped(error.what()));
  }
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write to stdout");
  }
}

void print_note(std::string_view message) {
  report_failure(0, escaped(message));
}

}  // namespace surefoot::science
