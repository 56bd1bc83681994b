#pragma once

#include <memory>

#include "verify/budget.hpp"
#include "verify/checked_stream.hpp"

namespace surefoot::verify {

/// Runs a small kernel of our own ahead of reads, to see whether the device still computes.
class KnownAnswers {
 public:
  KnownAnswers(CheckedStream& stream, Budget& budget) : stream_(stream), budget_(budget) {}

  /// Both come before the command is submitted.
  void note_launch(const Submission& how);
  /// Gives the check that the read must wait for, or null.
  std::shared_ptr<Check> precede_read(const Submission& how);

 private:
  class Preparation;
  class Probe;

  CheckedStream& stream_;
  Budget& budget_;
  std::uint64_t launches_ = 0;
  std::optional<StreamPoint> first_unvouched_;
  Submission last_launch_;
  std::shared_ptr<Preparation> preparation_;
  QueueSet with_buffer_;
  std::uint32_t seed_ = 0;
};

}  // namespace surefoot::verify
