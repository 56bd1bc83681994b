#pragma once

#include <gtest/gtest.h>

#include <atomic>
#include <string>
#include <vector>

#include "fixtures/backends.hpp"
#include "runtime/protect.hpp"
#include "unit/recovery/model_device.hpp"

namespace surefoot::testing {

/// The programs of a Model, by their kernels.
enum class ModelKernel : std::uint8_t {
  mix = 1,
  shuffle,
  say,
  exotic,
  count,
  halve,
  orbit,
  regroup
};

[[nodiscard]] Launch launch_of(ModelKernel kernel, BufferArgument target, BufferArgument source,
                               int salt = 5);

Mishap healthy(const Command& command);

template <typename Kind>
ModelDevice::Fate at_each(Mishap mishap) {
  return [=](const Command& command) {
    return std::holds_alternative<Kind>(command) ? mishap : Mishap::none;
  };
}

/// A protected backend over model devices, whose faults can be placed exactly.
class ModelChain : public ::testing::Test {
 protected:
  ModelChain();
  ~ModelChain() override;

  /// The devices are named 0, 1 and so on, and each has a driver of its own.
  void start(const std::vector<ModelDevice::Fate>& fates);
  /// Fails each command for as long as `is_broken` is set.
  ModelDevice::Fate breakable();

  Completion run(const Command& command) { return must(surefoot::run(*backend, command)); }
  /// The message of the error that it must end in.
  std::string error_of(const Command& command);
  /// Returns once the engine has been asked for their facts.
  void build(const std::vector<ModelKernel>& kernels);
  BufferArgument buffer_of_ones(std::uint64_t id, std::uint64_t size = 1);
  Bytes contents(const BufferArgument& buffer);
  int first_byte(const BufferArgument& buffer) {
    return static_cast<int>(contents({buffer.buffer, buffer.offset, 1})[0]);
  }
  /// A command at which a broken device is found out, and which changes nothing.
  Command probe() { return Free{BufferId{999}}; }

  static std::vector<std::string>& warnings();
  /// The only one, or a remark on how many there are.
  static std::string warning();

  Settings settings;
  JournalLimits limits{.first_back_off = Seconds(1e-5)};
  Habits habits_of_first;
  Habits habits_of_second;
  bool has_own_memory = false;
  std::uint64_t memory_of_second = 1 << 30;
  bool is_broken = false;
  std::atomic<bool> engine_starts = true;
  std::atomic<int> failed_starts = 0;
  std::vector<int> opened;  ///< How many workers of each device were used, but not for analysis.
  std::atomic<std::size_t> analyses = 0;
  std::unique_ptr<Backend> backend;
};

}  // namespace surefoot::testing
