#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "platform/descriptor.hpp"
#include "platform/threads.hpp"
#include "support/error.hpp"

namespace surefoot::os {

struct ChildSpec {
  std::vector<std::string> command;
  /// Changes to this process's environment. Nothing as a value removes the variable.
  std::map<std::string, std::optional<std::string>> environment;
  /// All that the child inherits. It finds them with `inherited_descriptor`.
  std::vector<int> descriptors;
};

struct ChildEnd {
  bool crashed = false;     ///< By a signal that its own code raised, such as SIGSEGV.
  std::string description;  ///< "crashed with SIGSEGV", "exited with status 3".
};

/// A process that cannot outlive this one, once it has called `tie_to_parent`. It has a process
/// group of its own, so the terminal's signals pass it by. Its output is captured.
///
/// The program must neither wait for it nor get SIGCHLD from it, so it is started as an orphan. It
/// then forks, and the first of the two stays behind as a monitor that reports how the other ends.
class Child {
 public:
  static Result<std::unique_ptr<Child>> start(const ChildSpec& spec);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  /// Of the process that does the work. It waits for `tie_to_parent`; 0 if that never came.
  [[nodiscard]] int id() const;

  /// How the process ended, if it has. Also takes in its output, so call it now and then.
  std::optional<ChildEnd> poll();

  /// The last few kilobytes of its stdout and stderr, as of the last `poll`.
  [[nodiscard]] const std::string& output() const { return output_; }

  /// Kills its process group. Waits one second at most: a process that is stuck in a kernel driver
  /// may never go.
  void kill();

 private:
  Child() = default;
  Result<void> make_link();
  void finish(ChildEnd end);
  void take_output();

  int monitor_id_ = 0;  ///< Also that of the process group.
  bool is_orphan_ = false;
  ProcessMark parent_;
  Descriptor link_;
  Descriptor childs_link_;  ///< Only during `start`.
  Descriptor output_pipe_;
  std::string output_;
  std::optional<ChildEnd> end_;
};

/// In a child: has the kernel kill its process group when the parent dies or execs, even if the
/// child is stopped or hung. False if the process was not started by `Child`. It forks, so call it
/// before any thread is started.
[[nodiscard]] bool tie_to_parent();

/// The id of the process that this one works for: in a child its parent, and otherwise itself.
[[nodiscard]] int program_process();

/// In a child: ignores SIGTERM too, so that a program that handles it can still get its results.
void outlast_termination();

/// In a child: takes one of `ChildSpec::descriptors`.
[[nodiscard]] Descriptor inherited_descriptor(int index);

}  // namespace surefoot::os
