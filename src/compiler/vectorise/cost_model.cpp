#include "compiler/vectorise/cost_model.hpp"

#include <llvm/IR/IntrinsicInst.h>

#include <cmath>

#include "compiler/analysis/row_walks.hpp"
#include "compiler/vectorise/access.hpp"
#include "compiler/vectorise/pixels.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

constexpr double iterations = 8;
constexpr double loop_cost = 2;
constexpr double call_cost = 60;
constexpr double atomic_cost = 25;
constexpr double misprediction_cost = 8;
/// Of moving 16 bytes of an item's row.
constexpr double cost_of_piece = 3;
/// Of a number between a vector's lane and an integer register.
constexpr double lane_move_cost = 1;
/// Longer kernels have enough independent work for one register per value, and compile sooner so.
constexpr unsigned longest_unrolled = 2500;
/// Longer kernels would spill four registers for each value.
constexpr unsigned longest_unrolled_twice = 400;
constexpr double least_gain_of_wider_waves = 1.2;

bool is_cold(const BasicBlock& block) {
  return any_of(block, [](const Instruction& instruction) {
    const auto* call = dyn_cast<CallInst>(&instruction);
    return call != nullptr && call->hasFnAttr(Attribute::Cold);
  });
}

double bytes_of(const Instruction& instruction, Type* type) {
  return type->isSized() ? static_cast<double>(instruction.getDataLayout().getTypeStoreSize(type))
                         : 0;
}

/// Whether the loop fills rows from rows, and carries nothing but its counters. In scalar code LLVM
/// then puts its iterations in lanes.
bool maps_rows(const Loop& loop) {
  const auto walks = [&](Instruction& access) {
    const auto step = row_step(access, &loop);
    return step && std::abs(*step) == bytes_of(access, getLoadStoreType(&access));
  };
  BasicBlock& body = *loop.getHeader();
  return loop.getNumBlocks() == 1 && any_of(body, IsaPred<StoreInst>) &&
         all_of(body, [&](Instruction& instruction) {
           if (auto* phi = dyn_cast<PHINode>(&instruction)) return is_counter(*phi, loop);
           return !instruction.mayReadOrWriteMemory() || walks(instruction);
         });
}

/// Products of narrower numbers have instructions of their own.
bool is_long_product(const Instruction& instruction) {
  return instruction.getOpcode() == Instruction::Mul &&
         instruction.getType()->getScalarSizeInBits() == 64 &&
         !all_of(instruction.operand_values(), [](const Value* factor) {
           const auto* constant = dyn_cast<ConstantInt>(factor);
           return constant != nullptr ? constant->getValue().isIntN(32)
                                      : isa<ZExtInst, SExtInst>(factor);
         });
}

}  // namespace

CostModel::CostModel(const CanonicalCfg& cfg, const Uniformity& uniformity, const Strides& strides,
                     const Target& target)
    : cfg_(cfg),
      uniformity_(uniformity),
      strides_(strides),
      target_(target),
      register_bytes_(target.vector_bytes) {
  for (BasicBlock* block : cfg.order()) {
    if (is_cold(*block)) continue;
    const Loop* loop = cfg.loop_of(block);
    const double weight = std::pow(iterations, std::min(cfg.loops().getLoopDepth(block), 4U));
    const double scalar_before = scalar_;
    for (Instruction& instruction : *block) add(instruction, weight);
    size_ += block->size();
    if (loop != nullptr && maps_rows(*loop))
      scalar_ = scalar_before + (scalar_ - scalar_before) * sizeof(float) / register_bytes_;
    if (loop == nullptr || !uniformity.is_partial(block)) continue;
    // A wave runs what any lane needs, and for as long as the slowest lane.
    const bool is_conditional = uniformity.diverged_since(loop->getHeader(), block) &&
                                !cfg.dominators().dominates(block, loop->getLoopLatch());
    const double idle = is_conditional ? 0.5 : uniformity.diverges(loop) ? 0.3 : 0;
    if (is_conditional) branching_work_ += scalar_ - scalar_before;
    scalar_ -= idle * (scalar_ - scalar_before);
  }
}

void CostModel::add(Instruction& instruction, double weight) {
  const bool varies = uniformity_.varies(&instruction);
  if (isa<PHINode, AllocaInst, FreezeInst, BitCastInst, ExtractValueInst>(instruction)) return;
  if (isa<ShuffleVectorInst, ExtractElementInst, InsertElementInst>(instruction)) {
    scalar_ += weight;
    return;
  }
  if (instruction.isTerminator()) {
    scalar_ += varies ? weight * misprediction_cost / 2 : 0;
    per_wave_ += varies ? weight * misprediction_cost : 0;
    return;
  }
  if (varies && isa<LoadInst, StoreInst>(instruction)) return add_access(instruction, weight);
  if (const auto pixel = images::PixelAccess::of(instruction)) return add_access(*pixel, weight);

  Type* type =
      isa<CmpInst>(instruction) ? instruction.getOperand(0)->getType() : instruction.getType();
  const double bytes = bytes_of(instruction, type);
  const auto* call = dyn_cast<CallInst>(&instruction);
  const bool is_call = call != nullptr && (!isa<IntrinsicInst>(call) || isa<MemIntrinsic>(call)) &&
                       !is_barrier(*call);
  const bool is_slow = instruction.isIntDivRem() || instruction.getOpcode() == Instruction::FDiv ||
                       (call != nullptr && call->getIntrinsicID() == Intrinsic::sqrt);
  const bool is_shared_atomic = isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction) &&
                                !points_to_local(instruction.getOperand(0));
  const double cost = weight * (is_call            ? call_cost
                                : is_shared_atomic ? atomic_cost
                                : is_slow          ? 8
                                : isa<GetElementPtrInst, ZExtInst, SExtInst>(instruction) ? 0.3
                                                                                          : 1);
  scalar_ += cost * std::max(1.0, bytes / register_bytes_);

  const bool is_joint =
      isa<AtomicRMWInst>(instruction) && !uniformity_.varies(instruction.getOperand(0));
  if (!varies || strides_.of(&instruction) || is_joint) {
    per_wave_ += cost;
  } else if (instruction.mayWriteToMemory() ||
             (is_call && !call->getCalledFunction()->isDeclaration())) {
    // Lanes that exchange at one address take turns, and all but one fail each time.
    const bool contend =
        isa<AtomicCmpXchgInst>(instruction) && !uniformity_.varies(instruction.getOperand(0));
    per_lane_ += contend ? 4 * cost : cost + weight;
  } else if (!target_.long_products && is_long_product(instruction)) {
    per_lane_ += cost * bytes / 8 * (1 + 3 * lane_move_cost);
  } else {
    in_registers_ += cost * std::max(bytes, 4.0) / register_bytes_;
    const bool is_wide = type->getScalarSizeInBits() == 64 && !isa<ZExtInst, SExtInst>(instruction);
    (is_wide ? wide_work_ : narrow_work_) += type->isPointerTy() ? 0 : weight;
  }
}

void CostModel::add_access(Instruction& access, double weight) {
  Type* type = getLoadStoreType(&access);
  const double registers = bytes_of(access, type) / register_bytes_;
  const double elements = type->isVectorTy() ? cast<FixedVectorType>(type)->getNumElements() : 1;
  scalar_ += weight * std::max(1.0, registers);
  const Value* pointer = getLoadStorePointerOperand(&access);
  AccessPattern pattern = pattern_of(access, strides_);
  if (const auto* address = dyn_cast<GetElementPtrInst>(pointer);
      pointer->getType()->getPointerAddressSpace() == 0) {
    // Private arrays are interleaved later, so what counts is whether the lanes agree on the index.
    const auto varies = [&](const Value* index) { return uniformity_.varies(index); };
    pattern = address != nullptr && any_of(address->indices(), varies) ? AccessPattern::scattered
                                                                       : AccessPattern::contiguous;
  }
  const auto step = pattern >= AccessPattern::records
                        ? row_step(access, cfg_.loop_of(access.getParent()))
                        : std::nullopt;
  walks_rows_ |= step.has_value();
  switch (pattern) {
    case AccessPattern::one_address:
    case AccessPattern::contiguous:
    case AccessPattern::reversed:
      in_registers_ += weight * registers;
      break;
    case AccessPattern::records:
      in_registers_ += weight * static_cast<double>(strides_.of(pointer)->step) / register_bytes_ *
                       (1 + std::log2(elements + 1));
      break;
    case AccessPattern::scattered:
      if (step) {
        per_lane_ += weight * std::max(std::abs(*step), 2) * cost_of_piece / 16;
        break;
      }
      [[fallthrough]];
    case AccessPattern::per_lane:
      per_lane_ += weight * ((isa<LoadInst>(access) ? 1.5 : 2.5) + elements / 2);
      // No gather or scatter moves bytes or shorts: each goes in or out of its vector alone.
      if (type->getScalarSizeInBits() < 32) {
        per_lane_ += weight * 1.5;
      } else if (!target_.gather) {
        per_lane_ += weight * lane_move_cost;
      }
      break;
  }
}

void CostModel::add_access(const images::PixelAccess& access, double weight) {
  constexpr double clamp_cost = 4;
  const auto varying_axes = static_cast<double>(count_if(
      access.axes, [&](const images::Axis& axis) { return uniformity_.varies(axis.coordinate); }));
  scalar_ += weight * (1 + clamp_cost * varying_axes);
  per_wave_ += weight * clamp_cost;
  if (varying_axes == 0) return;
  const PixelPattern pattern = pattern_of(access, strides_);
  const double words = access.words();
  const double register_share = sizeof(float) / register_bytes_;
  if (!pattern.step) per_lane_ += weight * register_share * clamp_cost * varying_axes;
  per_lane_ += weight * (pattern.in_one_row ? words * register_share * (1 + std::log2(words))
                                            : 1.5 + words / 2);
}

unsigned CostModel::register_lanes() const {
  return static_cast<unsigned>(register_bytes_) / (wide_work_ > narrow_work_ ? 8 : 4);
}

/// Two registers for each value hide the latency of arithmetic. But the more lanes a wave has, the
/// more branches it must take. Four pay where much of the work is done once for the whole wave.
unsigned CostModel::best_lanes() const {
  const bool is_branchy = branching_work_ > scalar_ / 2;
  unsigned lanes = register_lanes() * (is_branchy || size_ > longest_unrolled ? 1 : 2);
  if (!is_branchy && size_ <= longest_unrolled_twice && 2 * lanes <= max_lanes &&
      gain(2 * lanes) > least_gain_of_wider_waves * gain(lanes))
    lanes *= 2;
  return std::max(lanes, register_bytes_ > 16 ? 8U : 4U);
}

double CostModel::gain_with_own_strides(unsigned lanes, bool small) const {
  const Strides strides(cfg_, uniformity_, lanes, small);
  return CostModel(cfg_, uniformity_, strides, target_).gain(lanes);
}

double CostModel::scalar_cost() const {
  return scalar_ + loop_cost;
}

double CostModel::gain(unsigned lanes) const {
  const double waste = std::max(1.0, static_cast<double>(register_lanes()) / lanes);
  return scalar_cost() / ((per_wave_ + loop_cost) / lanes + per_lane_ + waste * in_registers_);
}

}  // namespace surefoot::compiler
