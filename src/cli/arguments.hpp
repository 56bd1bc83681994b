#pragma once

#include <string>
#include <variant>
#include <vector>

#include "support/settings_table.hpp"

namespace surefoot::cli {

/// Only print this: the help or the version.
struct ShowText {
  std::string text;
};

struct RunRequest {
  std::vector<std::string> command;  ///< Never empty.
  bool direct = false;
};

struct DevicesRequest {
  bool json = false;
};

struct DoctorRequest {
  bool json = false;
  bool markdown = false;
  bool refresh = false;
  bool forget = false;
};

struct CheckRequest {
  std::string file;
  std::vector<std::string> macros;  ///< "NAME" or "NAME=VALUE".
  std::vector<std::string> include_directories;
};

struct ToolRequest {
  std::vector<std::string> command;  ///< The name of one of `tools`, and its arguments.
};

struct Invocation {
  std::variant<ShowText, ToolRequest, RunRequest, DevicesRequest, DoctorRequest, CheckRequest>
      request;
  std::vector<Flag> flags;
};

/// `words` are those after the program's name. An error is one of usage.
Result<Invocation> parse_arguments(std::vector<std::string> words);

}  // namespace surefoot::cli
