#pragma once

#include <map>
#include <memory>
#include <unordered_set>

#include "devices/cache/kernel_verdicts.hpp"
#include "verify/budget.hpp"
#include "verify/checked_stream.hpp"

namespace surefoot::verify {

/// Checks samples of uploads, downloads, copies and fills, by reading the same bytes in another
/// way. It never writes to the device.
class TransferChecks {
 public:
  /// `unset` are the buffers whose unwritten bytes two reads need not give alike.
  TransferChecks(CheckedStream& stream, Budget& budget, registry::KernelVerdicts& verdicts,
                 const std::unordered_set<BufferId>& unset)
      : stream_(stream), budget_(budget), verdicts_(verdicts), unset_(unset) {}

  /// These come before a transfer is submitted, and after.
  void precede(const Command& transfer, const Submission& how);
  void follow(const Submission& how);

 private:
  class ReadBack;

  /// Transfers of one kind, and one class of size.
  struct Series {
    Cadence cadence{16};
    bool is_known = false;
    std::optional<StreamPoint> first_unvouched;
  };

  [[nodiscard]] bool is_remembered(const std::string& kind, std::uint32_t size_class);

  CheckedStream& stream_;
  Budget& budget_;
  registry::KernelVerdicts& verdicts_;
  const std::unordered_set<BufferId>& unset_;
  std::map<std::pair<std::size_t, std::uint32_t>, Series> series_;
  std::optional<std::vector<registry::KernelVerdict>> remembered_;
  std::shared_ptr<ReadBack> next_;
  std::vector<std::shared_ptr<ReadBack>> downloads_;  // Those that may be open.
};

}  // namespace surefoot::verify
