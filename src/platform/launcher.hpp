#pragma once

#include <sys/types.h>

// What mpirun, mpiexec or srun tells a process about its place on this machine. No MPI is linked.
namespace surefoot::os {

struct LocalRank {
  unsigned index = 0;
  unsigned count = 1;  ///< The job's ranks on this machine. 1 if no launcher started the process.
};

[[nodiscard]] LocalRank local_rank();

/// The process that started this machine's ranks, whose cores they share: the nearest ancestor
/// that is not itself part of a rank, as a wrapper script is. 0 if this is the only rank, or if
/// there is no such process to be seen.
[[nodiscard]] pid_t launcher_process();

}  // namespace surefoot::os
