#include "platform/handover.hpp"

#include <CL/cl.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "platform/descriptor.hpp"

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

Result<void> make_own_directory(const std::string& path) {
  std::error_code shown_by_mkdir;
  std::filesystem::create_directories(std::filesystem::path(path).parent_path(), shown_by_mkdir);
  struct stat status{};
  if ((mkdir(path.c_str(), 0755) != 0 && errno != EEXIST) || lstat(path.c_str(), &status) != 0) {
    return system_error("cannot make " + path);
  }
  if (S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
      (status.st_mode & (S_IWGRP | S_IWOTH)) == 0) {
    return {};
  }
  return make_error(Fault::internal, CL_OUT_OF_HOST_MEMORY,
                    "{} is not a directory that only this user can write to", path);
}

Result<void> replace_file(const std::string& path, const std::string& contents) {
  // Passing this limit would raise SIGXFSZ.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && contents.size() > limit.rlim_cur) {
    errno = EFBIG;
    return system_error("cannot write " + path);
  }
  std::string draft = path + ".XXXXXX";
  const Descriptor file(mkostemp(draft.data(), O_CLOEXEC));
  if (!file) return system_error("cannot write " + path);
  errno = ENOSPC;  // The cause of a short write, which sets none.
  if (write(file.get(), contents.data(), contents.size()) == std::ssize(contents) &&
      fchmod(file.get(), 0644) == 0 && std::rename(draft.c_str(), path.c_str()) == 0) {
    return {};
  }
  Error error = system_error("cannot write " + path);
  unlink(draft.c_str());
  return error;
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
