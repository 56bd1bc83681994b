#include "common/open_mpi.hpp"

#include <string>

#include "common/error.hpp"

#ifdef SUREFOOT_OPEN_MPI

#define OMPI_SKIP_MPICXX
#include <mpi.h>

#include "platform/library.hpp"

namespace surefoot::science {
namespace {

os::Library load_open_mpi() {
  // Its components find its symbols only if they are global. Releases 3 to 5 share this name.
  const auto library = os::Library::open_global("libmpi.so.40");
  if (!library) {
    throw Error(Fault::caller,
                "several ranks were started, but Open MPI cannot be loaded (install "
                "openmpi-bin, or load its module): " +
                    library.error().message);
  }
  return *library;
}

class LoadedOpenMpi final : public OpenMpi {
 public:
  LoadedOpenMpi() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(world_, &rank_);
    MPI_Comm_size(world_, &size_);
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }

  void broadcast(std::span<std::byte> bytes) const override {
    complete(MPI_Ibcast, bytes.data(), count(bytes), byte_, 0, world_);
  }
  void gather_on_all(std::span<const std::byte> mine, std::byte* all) const override {
    complete(MPI_Iallgather, mine.data(), count(mine), byte_, all, count(mine), byte_, world_);
  }
  void add_to_first(std::span<std::uint64_t> numbers) const override {
    complete(MPI_Ireduce, rank_ == 0 ? MPI_IN_PLACE : numbers.data(),
             rank_ == 0 ? numbers.data() : nullptr, count(numbers), uint64_, sum_, 0, world_);
  }
  void send(int to, std::span<const std::byte> bytes) const override {
    complete(MPI_Isend, bytes.data(), count(bytes), byte_, to, 0, world_);
  }
  void receive(int from, std::span<std::byte> bytes) const override {
    complete(MPI_Irecv, bytes.data(), count(bytes), byte_, from, 0, world_);
  }
  [[nodiscard]] std::optional<int> sender(std::optional<int> from) const override {
    int arrived = 0;
    MPI_Status status{};
    MPI_Iprobe(from.value_or(MPI_ANY_SOURCE), 0, world_, &arrived, &status);
    return arrived != 0 ? std::optional(status.MPI_SOURCE) : std::nullopt;
  }
  void finish() const override { MPI_Finalize(); }
  void abort(int status) const override { MPI_Abort(world_, status); }

 private:
  template <typename Pointer>
  Pointer find(const char* name) const {
    void* symbol = library_.symbol(name);
    if (symbol == nullptr) throw Error(Fault::caller, std::string("libmpi.so.40 lacks ") + name);
    return reinterpret_cast<Pointer>(symbol);
  }

  template <typename T>
  static int count(std::span<T> elements) {
    return static_cast<int>(elements.size());
  }

  // MPI's own waits spin. Its errors end the whole job, so no status needs checking.
  template <typename Start, typename... Arguments>
  void complete(Start start, Arguments... arguments) const {
    MPI_Request request{};
    start(arguments..., &request);
    poll_until([&] {
      int done = 0;
      MPI_Test(&request, &done, MPI_STATUS_IGNORE);
      return done != 0;
    });
  }

  os::Library library_ = load_open_mpi();
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member.
#define SUREFOOT_MPI_FUNCTION(name) decltype(&::name) name = find<decltype(&::name)>(#name)
  SUREFOOT_MPI_FUNCTION(MPI_Init_thread);
  SUREFOOT_MPI_FUNCTION(MPI_Comm_rank);
  SUREFOOT_MPI_FUNCTION(MPI_Comm_size);
  SUREFOOT_MPI_FUNCTION(MPI_Ibcast);
  SUREFOOT_MPI_FUNCTION(MPI_Iallgather);
  SUREFOOT_MPI_FUNCTION(MPI_Ireduce);
  SUREFOOT_MPI_FUNCTION(MPI_Isend);
  SUREFOOT_MPI_FUNCTION(MPI_Irecv);
  SUREFOOT_MPI_FUNCTION(MPI_Iprobe);
  SUREFOOT_MPI_FUNCTION(MPI_Test);
  SUREFOOT_MPI_FUNCTION(MPI_Finalize);
  SUREFOOT_MPI_FUNCTION(MPI_Abort);
#undef SUREFOOT_MPI_FUNCTION
  MPI_Comm world_ = find<MPI_Comm>("ompi_mpi_comm_world");
  MPI_Datatype byte_ = find<MPI_Datatype>("ompi_mpi_byte");
  MPI_Datatype uint64_ = find<MPI_Datatype>("ompi_mpi_uint64_t");
  MPI_Op sum_ = find<MPI_Op>("ompi_mpi_op_sum");
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace

const OpenMpi& start_open_mpi() {
  // Never destroyed, since it is used while the process exits.
  static const auto* const mpi = new LoadedOpenMpi;
  return *mpi;
}

}  // namespace surefoot::science

#else

const surefoot::science::OpenMpi& surefoot::science::start_open_mpi() {
  throw Error(Fault::caller,
              "several ranks were started, but this program was built without Open MPI (install "
              "libopenmpi-dev, and build it again)");
}

#endif
