#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "backends/cpu/engine.hpp"
#include "hal/analysis.hpp"

namespace surefoot::testing {

/// An argument: memory that the kernel works on in place, or a value, or local memory. The
/// memory is a buffer unless `argument` is an image.
struct Arg {
  template <typename T>
  Arg(std::vector<T>& buffer) : memory(std::as_writable_bytes(std::span(buffer))) {}
  template <typename T>
    requires std::is_arithmetic_v<T>
  Arg(T value) : argument(ValueArgument{bytes_of(value)}) {}
  Arg(Argument given) : argument(std::move(given)) {}

  std::span<std::byte> memory;
  Argument argument;
};

/// A local size of 0 leaves the choice to the engine.
Grid line(std::uint64_t global, std::uint64_t local = 0);

/// The global linear ids of each group's items, in their local order. The grid has a local size.
std::vector<std::vector<std::size_t>> groups_of(const Grid& grid);

inline constexpr const char* opencl_c_3 = "-cl-std=CL3.0";

struct Mode {
  unsigned lanes = 0;
  os::Target target = os::host_target();
  unsigned threads = 3;
  std::string cache_dir;
  StandIn stand_in;
  std::optional<AnalysisRequest> instrument;
};

/// Scalar code, each width that the engine chooses, and the targets that this machine runs.
std::vector<Mode> every_mode();
std::string name_of(const Mode& mode);

/// An engine with one program. Each buffer ends at a guard page, so any overrun is a crash.
class Rig {
 public:
  /// Throws if the source does not build.
  explicit Rig(const std::string& source, const Mode& mode = {}, const std::string& options = "");

  /// Launches the kernel `k`.
  Result<Completion> try_launch(const Grid& grid, const std::vector<Arg>& arguments);
  /// The same, but it throws on an error.
  Completion launch(const Grid& grid, const std::vector<Arg>& arguments);

  /// What the engine logged about the code that it loaded last.
  [[nodiscard]] static std::string summary();

 private:
  std::unique_ptr<Backend> engine_;
  std::uint64_t buffers_ = 0;
};

/// 0, 1, 2 and so on.
std::vector<int> counting(std::size_t size);

}  // namespace surefoot::testing
