#pragma once

#include "compiler/workgroup/passes.hpp"

// The vectoriser turns the code of one item into that of a wave. Its methods are whole-function
// vectorisation (Karrenberg and Hack) and partial linearisation (Moll and Hack).
namespace surefoot::compiler {

/// By this factor, waves that lie otherwise than the kernel was written for must seem faster.
inline constexpr double clear_advantage = 1.25;

/// Runs the passes from `form_item` to `choose_lanes`.
using PlanWaves = Result<void> (*)(llvm::Module&, Compilation&);

/// Lets waves lie across small groups, if a trial on a copy says that would be much faster.
void merge_groups(const llvm::Module& module, Compilation& compilation, PlanWaves plan_waves);

/// Makes one store of those to the same address with which the arms of a branch end.
Result<void> sink_stores(llvm::Module& module, Compilation& compilation);

/// Exchanges x with another axis, if waves along that would be much faster.
Result<void> choose_axis(llvm::Module& module, Compilation& compilation);

/// Flags the private variables that hold the same in every lane, so that a wave keeps one copy.
Result<void> find_uniform_private(llvm::Module& module, Compilation& compilation);

/// Sets the number of lanes, to 1 with a note if vector code would be wrong or slower. The passes
/// below run only for more than one lane.
Result<void> choose_lanes(llvm::Module& module, Compilation& compilation);

/// Splits arithmetic on OpenCL's vector types into components, and switches into branches.
Result<void> split_vectors(llvm::Module& module, Compilation& compilation);

/// Gives each lane its part of the other private variables, interleaved where that is possible.
Result<void> lay_out_private(llvm::Module& module, Compilation& compilation);

/// Gives the lanes one counter in loops over a window that is cut at an edge.
Result<void> align_counters(llvm::Module& module, Compilation& compilation);

/// Wraps loops that read tables in waterfall loops: the lanes that agree on the table's place run a
/// copy that needs no gathers.
Result<void> add_waterfall_loops(llvm::Module& module, Compilation& compilation);

/// Makes one loop of two, so that a lane which has ended the inner need not wait for the others.
Result<void> flatten_loops(llvm::Module& module, Compilation& compilation);

/// Unrolls the loops in which each item walks along a row, so that its accesses can be joined.
Result<void> unroll_rows(llvm::Module& module, Compilation& compilation);

/// Joins accesses to neighbouring fields, which costs less than gathering each field.
Result<void> join_fields(llvm::Module& module, Compilation& compilation);

/// Moves vectors of bytes and shorts as words.
Result<void> pack_words(llvm::Module& module, Compilation& compilation);

/// Adds a copy of the code for waves in which all lanes pass the tests on their ids.
Result<void> add_all_lanes_path(llvm::Module& module, Compilation& compilation);

/// These two change nothing, but note their analysis's results as metadata.
Result<void> show_uniformity(llvm::Module& module, Compilation& compilation);
Result<void> show_strides(llvm::Module& module, Compilation& compilation);

/// Replaces the branches on which lanes may disagree by masks. All other branches stay.
Result<void> linearise(llvm::Module& module, Compilation& compilation);

/// Replaces each value that differs between lanes by a vector.
Result<void> widen(llvm::Module& module, Compilation& compilation);

/// Makes one instruction of the four products of two words' bytes in a sum, if the target has one.
Result<void> form_dot_products(llvm::Module& module, Compilation& compilation);

/// Does the arithmetic of vectors of halves on floats, where the code generator might go lane by
/// lane. It runs after LLVM's optimiser, which would undo it.
Result<void> promote_halves(llvm::Module& module, Compilation& compilation);

/// Holds masks as vectors of integers on processors that have no mask registers. It runs last,
/// because LLVM's optimiser would undo it.
Result<void> promote_masks(llvm::Module& module, Compilation& compilation);

/// Makes a plain store of one whose mask is a constant run of lanes, where masks are slow.
Result<void> unmask_stores(llvm::Module& module, Compilation& compilation);

}  // namespace surefoot::compiler
