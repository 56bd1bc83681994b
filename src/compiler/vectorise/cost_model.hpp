#pragma once

#include "compiler/analysis/strides.hpp"
#include "compiler/images/pixel_access.hpp"
#include "compiler/options.hpp"

namespace surefoot::compiler {

/// A rough estimate of what an item costs as scalar and as vector code, in simple instructions.
class CostModel {
 public:
  CostModel(const CanonicalCfg& cfg, const Uniformity& uniformity, const Strides& strides,
            const Target& target);

  /// How many of the kernel's usual numbers fill a register.
  [[nodiscard]] unsigned register_lanes() const;
  [[nodiscard]] unsigned best_lanes() const;
  [[nodiscard]] double scalar_cost() const;
  /// How many times faster than scalar code full waves would be.
  [[nodiscard]] double gain(unsigned lanes) const;
  /// The same, without the strides that would hold only in narrower waves.
  [[nodiscard]] double gain_with_own_strides(unsigned lanes, bool small) const;
  /// Whether each item walks a row of its own, which scalar code may do with vectors instead.
  [[nodiscard]] bool walks_rows() const { return walks_rows_; }

 private:
  void add(llvm::Instruction& instruction, double weight);
  void add_access(llvm::Instruction& access, double weight);
  void add_access(const images::PixelAccess& access, double weight);

  const CanonicalCfg& cfg_;
  const Uniformity& uniformity_;
  const Strides& strides_;
  const Target& target_;
  double register_bytes_;
  double scalar_ = 0;
  double per_wave_ = 0;
  double per_lane_ = 0;
  double in_registers_ = 0;  ///< A lane's share of work on whole registers, if the wave fills them.
  double narrow_work_ = 0;   ///< On numbers of up to 32 bits.
  double wide_work_ = 0;
  double branching_work_ = 0;  ///< Under a varying branch inside a divergent loop.
  unsigned size_ = 0;
  bool walks_rows_ = false;
};

}  // namespace surefoot::compiler
