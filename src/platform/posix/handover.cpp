#include "platform/handover.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>

namespace surefoot::os {

void set_environment(const std::string& name, const std::optional<std::string>& value) {
  if (value) {
    setenv(name.c_str(), value->c_str(), 1);
  } else {
    unsetenv(name.c_str());
  }
}

unsigned user_id() {
  return geteuid();
}

ExecFailure exec(const std::vector<std::string>& command) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  execvp(words.front(), words.data());
  const bool found = errno != ENOENT && errno != ENOTDIR;
  return {found, system_error("cannot run " + command.front())};
}

}  // namespace surefoot::os
