#include "common/mpi.hpp"

#include <array>
#include <chrono>
#include <string>
#include <thread>

#include "common/error.hpp"
#include "platform/files.hpp"
#include "platform/library.hpp"
#include "platform/set_environment.hpp"

namespace surefoot::science {
namespace {

template <typename Pointer>
Pointer mpi_symbol(const os::Library& library, const char* name) {
  void* symbol = library.symbol(name);
  if (symbol == nullptr) throw Error(Fault::caller, std::string("the MPI library lacks ") + name);
  return reinterpret_cast<Pointer>(symbol);
}

// What mpi.h says in each family. Both keep it fixed for as long as their library keeps its name.

/// Of libmpi.so.40: releases 3 to 5.
struct OpenMpiAbi {
  using Handle = void*;
  static constexpr std::intptr_t in_place = 1;
  static constexpr int any_source = -1;
  static constexpr std::size_t source_in_status = 0;

  explicit OpenMpiAbi(const os::Library& library)
      : world(mpi_symbol<Handle>(library, "ompi_mpi_comm_world")),
        byte(mpi_symbol<Handle>(library, "ompi_mpi_byte")),
        uint64(mpi_symbol<Handle>(library, "ompi_mpi_uint64_t")),
        sum(mpi_symbol<Handle>(library, "ompi_mpi_op_sum")) {}

  Handle world, byte, uint64, sum;
};

/// Of libmpi.so.12: MPICH from 3.1, and those derived from it, such as Intel MPI and MVAPICH.
struct MpichAbi {
  using Handle = int;
  static constexpr std::intptr_t in_place = -1;
  static constexpr int any_source = -2;
  static constexpr std::size_t source_in_status = 2;

  explicit MpichAbi(const os::Library& /*library*/) {}

  Handle world = 0x44000000, byte = 0x4c00010d, uint64 = 0x4c00083e, sum = 0x58000003;
};

template <typename Abi>
class LoadedMpi final : public Mpi {
 public:
  explicit LoadedMpi(const os::Library& library) : library_(library), abi_(library) {
    constexpr int funneled = 1;
    int provided = 0;
    call("MPI_Init_thread", nullptr, nullptr, funneled, &provided);
    call("MPI_Comm_rank", abi_.world, &rank_);
    call("MPI_Comm_size", abi_.world, &size_);
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }

  void broadcast(std::span<std::byte> bytes) const override {
    complete("MPI_Ibcast", bytes.data(), count(bytes), abi_.byte, 0);
  }
  void gather_on_all(std::span<const std::byte> mine, std::byte* all) const override {
    complete("MPI_Iallgather", mine.data(), count(mine), abi_.byte, all, count(mine), abi_.byte);
  }
  void add_to_first(std::span<std::uint64_t> numbers) const override {
    complete("MPI_Ireduce", rank_ == 0 ? reinterpret_cast<void*>(Abi::in_place) : numbers.data(),
             rank_ == 0 ? numbers.data() : nullptr, count(numbers), abi_.uint64, abi_.sum, 0);
  }
  void send(int to, std::span<const std::byte> bytes) const override {
    complete("MPI_Isend", bytes.data(), count(bytes), abi_.byte, to, tag);
  }
  void receive(int from, std::span<std::byte> bytes) const override {
    complete("MPI_Irecv", bytes.data(), count(bytes), abi_.byte, from, tag);
  }
  [[nodiscard]] std::optional<int> sender(std::optional<int> from) const override {
    int arrived = 0;
    Status status{};
    call("MPI_Iprobe", from.value_or(Abi::any_source), tag, abi_.world, &arrived, &status);
    return arrived != 0 ? std::optional(status.fields[Abi::source_in_status]) : std::nullopt;
  }
  void finish() const override {
    if (is_mpich_on_ucx()) avoid_deadlock_in_finalize();
    call("MPI_Finalize");
  }
  void abort(int status) const override { call("MPI_Abort", abi_.world, status); }

 private:
  static constexpr int tag = 0;
  static constexpr int farewell_tag = 1;

  /// Has room for either family's MPI_Status.
  struct alignas(std::size_t) Status {
    int fields[8];
  };

  template <typename T>
  static int count(std::span<T> elements) {
    return static_cast<int>(elements.size());
  }

  [[nodiscard]] bool is_mpich_on_ucx() const {
    std::string version(8192, '\0');  // MPI_MAX_LIBRARY_VERSION_STRING is no more in either family.
    int length = 0;
    call("MPI_Get_library_version", version.data(), &length);
    return version.find("ch4:ucx") != std::string::npos;
  }

  /// In MPICH 4.0 over TCP, MPI_Finalize waits for an answer from each rank that this one has sent
  /// to, and then stops answering (pmodels/mpich#6596). No rank stops early if each must hear from
  /// all, and all have left their earlier calls, in which they would answer too soon.
  void avoid_deadlock_in_finalize() const {
    for (int step = 1; step < size_; ++step) {
      std::array<std::byte, 2> bytes{};
      Status status{};
      call("MPI_Sendrecv", &bytes.front(), 1, abi_.byte, (rank_ + step) % size_, farewell_tag,
           &bytes.back(), 1, abi_.byte, (rank_ + size_ - step) % size_, farewell_tag, abi_.world,
           &status);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
  }

  // MPI's errors end the whole job, so no result needs checking.
  template <typename... Arguments>
  void call(const char* name, Arguments... arguments) const {
    mpi_symbol<int (*)(Arguments...)>(library_, name)(arguments...);
  }

  /// Starts an operation among all ranks, and waits for it. MPI's own waits spin.
  template <typename... Arguments>
  void complete(const char* name, Arguments... arguments) const {
    typename Abi::Handle request{};
    call(name, arguments..., abi_.world, &request);
    poll_until([&] {
      int done = 0;
      Status status{};
      call("MPI_Test", &request, &done, &status);
      return done != 0;
    });
  }

  os::Library library_;
  Abi abi_;
  int rank_ = 0;
  int size_ = 1;
};

// Their plug-ins find their symbols only if those are global.
const Mpi* load_mpi() {
  // MPI asks hwloc about the machine, which would load every OpenCL driver into this process.
  const auto components = os::environment("HWLOC_COMPONENTS");
  os::set_environment("HWLOC_COMPONENTS", "-opencl" + (components ? "," + *components : ""));

  const bool speaks_pmi = os::environment("PMI_SIZE") && !os::environment("OMPI_COMM_WORLD_SIZE") &&
                          !os::environment("PMIX_RANK");
  if (speaks_pmi) {
    for (const char* name : {"libmpi.so.12", "libmpich.so.12"}) {
      if (const auto library = os::Library::open_global(name)) {
        return new LoadedMpi<MpichAbi>(*library);
      }
    }
  }
  const auto library = os::Library::open_global("libmpi.so.40");
  if (library) return new LoadedMpi<OpenMpiAbi>(*library);
  throw Error(Fault::caller,
              std::string("several ranks were started, but ") +
                  (speaks_pmi ? "neither MPICH nor Open MPI can" : "Open MPI cannot") +
                  " be loaded (install it, or load its module): " + library.error().message);
}

}  // namespace

const Mpi& start_mpi() {
  // Never destroyed, since it is used while the process exits.
  static const Mpi* const mpi = load_mpi();
  return *mpi;
}

}  // namespace surefoot::science
