// What a C++ file needs to define a job. serve.cpp has main(), and speaks protocol.py's lines.
// Every failure throws.
#pragma once

#include <cstddef>
#include <functional>
#include <string>

namespace bench {

/// One row of a table. job.py explains the fields that it shares.
struct Job {
  const char* name;
  const char* title;
  /// Sets the job up, and calls serve() or serve_once().
  std::function<void(double scale)> run;
  const char* unit = "ms";
  double turn = 1;
  bool once = false;
  bool fresh = false;
  bool optional = false;
  bool in_mean = true;
  bool protected_only = false;
  /// If not 0, the driver's worker is killed after this share of a turn.
  double kill_at = 0;
};

/// A constant of this type adds its job to the program.
struct Registration {
  Registration(Job job);
};

struct Work {
  std::function<void()> step;
  /// Waits for the steps that are queued: at the end of a turn, and after each `batch` of them.
  std::function<void()> drain = [] {};
  /// Throws unless all the steps so far have come out right.
  std::function<void()> check;
  std::size_t batch = 1000;
  std::size_t least_steps = 1;
  /// The figure is the time of a turn's shortest step, and not the mean.
  bool best_step = false;
  /// Gives the figure, where it is no time.
  std::function<double()> figure;
};

/// Takes one step to warm up, and then the turns that the harness asks for.
void serve(const Work& work);

/// For a figure that a process can measure only once.
void serve_once(double figure);

/// In place of either, if this contender cannot do the job.
void decline(const std::string& reason);

/// In seconds.
double now();

/// Rounds count × scale, but not to less than 1.
std::size_t scaled(std::size_t count, double scale);

void require(bool condition, const std::string& complaint);

}  // namespace bench
