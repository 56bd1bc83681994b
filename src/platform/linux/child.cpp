#include "platform/child.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <mutex>
#include <set>

#include "platform/fork.hpp"
#include "support/clock.hpp"

namespace surefoot::os {
namespace {

// The lifeline is a pipe that nobody writes to. The parent holds the only write end.
constexpr int lifeline_fd = 3;
constexpr int first_inherited_fd = 4;

/// The write ends of all lifelines. A forked copy of this process closes them, or it would keep
/// its parent's children alive.
struct Lifelines {
  std::mutex mutex;
  std::set<Descriptor*> open;

  static Lifelines& all() {
    static Lifelines* const lifelines = new Lifelines;
    return *lifelines;
  }

  static void close_inherited() {
    for (Descriptor* lifeline : all().open) *lifeline = Descriptor();
    all().open.clear();
    all().mutex.unlock();
  }
};

const ForkHandlers close_lifelines([] { Lifelines::all().mutex.lock(); },
                                   [] { Lifelines::all().mutex.unlock(); },
                                   Lifelines::close_inherited);

struct Pipe {
  Descriptor read_end;
  Descriptor write_end;
};

Result<Pipe> make_pipe() {
  std::array<int, 2> ends{-1, -1};
  pipe2(ends.data(), O_CLOEXEC);
  Pipe pipe{Descriptor(ends[0]), Descriptor(ends[1])};
  if (!pipe.read_end || !pipe.write_end) return system_error("cannot make a pipe");
  return pipe;
}

std::vector<std::string> environment_for(const ChildSpec& spec) {
  std::vector<std::string> entries;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string name(*entry, std::strcspn(*entry, "="));
    if (!spec.environment.contains(name)) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : spec.environment) {
    if (value) entries.push_back(name + "=" + *value);
  }
  return entries;
}

std::vector<char*> null_terminated(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& string : strings) pointers.push_back(const_cast<char*>(string.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

Result<int> spawn(const ChildSpec& spec, int lifeline, int output) {
  const std::vector<std::string> environment = environment_for(spec);
  const std::vector<char*> envp = null_terminated(environment);
  const std::vector<char*> argv = null_terminated(spec.command);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, lifeline, lifeline_fd);
  int next = first_inherited_fd;
  for (const int fd : spec.descriptors) posix_spawn_file_actions_adddup2(&actions, fd, next++);
  posix_spawn_file_actions_addclosefrom_np(&actions, next);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  pid_t id = 0;
  const int failure = posix_spawn(&id, argv[0], &actions, &attributes, argv.data(), envp.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (failure == 0) return id;
  errno = failure;
  return system_error("cannot start " + spec.command.front());
}

ChildEnd end_from(int status) {
  if (WIFEXITED(status)) return {false, fmt::format("exited with status {}", WEXITSTATUS(status))};
  const int signal = WTERMSIG(status);
  const char* abbreviation = sigabbrev_np(signal);
  const std::string name = abbreviation != nullptr ? fmt::format("SIG{}", abbreviation)
                                                   : fmt::format("signal {}", signal);
  for (const int own : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP}) {
    if (signal == own) return {true, "crashed with " + name};
  }
  return {false, "was killed by " + name};
}

}  // namespace

Result<std::unique_ptr<Child>> Child::start(const ChildSpec& spec) {
  std::unique_ptr<Child> child(new Child);
  const auto lifeline = child->make_lifeline();
  SUREFOOT_TRY(lifeline);
  auto output = make_pipe();
  SUREFOOT_TRY(output);
  fcntl(output->read_end.get(), F_SETFL, O_NONBLOCK);
  const auto id = spawn(spec, lifeline->get(), output->write_end.get());
  SUREFOOT_TRY(id);
  child->id_ = *id;
  child->output_pipe_ = std::move(output->read_end);
  return child;
}

Child::~Child() {
  kill();
}

Result<Descriptor> Child::make_lifeline() {
  const std::scoped_lock no_fork(Lifelines::all().mutex);
  auto pipe = make_pipe();
  SUREFOOT_TRY(pipe);
  lifeline_ = std::move(pipe->write_end);
  Lifelines::all().open.insert(&lifeline_);
  return std::move(pipe->read_end);
}

void Child::cut_lifeline() {
  const std::scoped_lock no_fork(Lifelines::all().mutex);
  Lifelines::all().open.erase(&lifeline_);
  lifeline_ = Descriptor();
}

void Child::take_output() {
  constexpr std::size_t kept = 4096;
  std::array<char, 16384> block;
  // Bounded, because the child may never stop writing.
  for (int blocks = 0; blocks < 8; ++blocks) {
    const ssize_t count = read(output_pipe_.get(), block.data(), block.size());
    if (count <= 0) break;
    output_.append(block.data(), count);
    if (output_.size() > kept) output_.erase(0, output_.size() - kept);
  }
}

std::optional<ChildEnd> Child::poll() {
  if (end_) return end_;
  int status = 0;
  const pid_t found = waitpid(id_, &status, WNOHANG);
  if (found == id_) end_ = end_from(status);
  // The program ignores SIGCHLD, or has reaped our child itself.
  if (found < 0 && errno == ECHILD) end_ = ChildEnd{false, "died"};
  take_output();
  return end_;
}

void Child::kill() {
  if (parent_.inherited()) return;
  // The id is safe to signal only while it is still our unreaped child's.
  const bool running = id_ != 0 && !poll();
  if (running) ::kill(-id_, SIGKILL);
  cut_lifeline();
  if (!running) return;
  const Deadline give_up = deadline_in(Seconds(1));
  while (!poll() && Clock::now() < give_up) {
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  if (end_) return;
  end_ = ChildEnd{false, "could not be killed"};
  try {
    start_thread("surefoot-reaper", [id = id_] { waitpid(id, nullptr, 0); }).detach();
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): it only leaves a zombie.
  }
}

bool tie_to_parent() {
  struct stat status{};
  if (fstat(lifeline_fd, &status) != 0 || !S_ISFIFO(status.st_mode)) return false;
  // PR_SET_PDEATHSIG would fire when the thread that started us ends, not the process.
  fcntl(lifeline_fd, F_SETOWN, -getpid());
  fcntl(lifeline_fd, F_SETSIG, SIGKILL);
  fcntl(lifeline_fd, F_SETFL, O_ASYNC);
  fcntl(lifeline_fd, F_SETFD, FD_CLOEXEC);
  if (pollfd cut{lifeline_fd, POLLIN, 0}; ::poll(&cut, 1, 0) > 0) _exit(1);
  // A scheduler may signal every process of a job, to have the program save its state.
  for (const int ignored : {SIGINT, SIGQUIT, SIGHUP, SIGUSR1, SIGUSR2, SIGPIPE}) {
    std::signal(ignored, SIG_IGN);
  }
  // A crash here is expected and handled, so it leaves no core file in the user's directory.
  if (rlimit cores{}; getrlimit(RLIMIT_CORE, &cores) == 0) {
    cores.rlim_cur = 0;
    setrlimit(RLIMIT_CORE, &cores);
  }
  return true;
}

void outlast_termination() {
  std::signal(SIGTERM, SIG_IGN);
}

Descriptor inherited_descriptor(int index) {
  return Descriptor(first_inherited_fd + index);
}

}  // namespace surefoot::os
