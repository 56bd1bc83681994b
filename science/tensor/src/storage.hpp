// The elements behind views, which are either in memory or still to be computed.
//
// A pending expression holds the Allocation that it reads, not the Storage. So replacing all of a
// storage only gives it a new expression, and the old memory stays as it is for its other readers.
// A write to part of a storage goes into its memory, after those readers have been computed.
#pragma once

#include "expression.hpp"

namespace surefoot::tensor::core {

struct Pending {
  Expression expression;
  Value result;
  Shape shape;
  std::weak_ptr<Storage> owner = {};
  /// Whether a kernel has computed this on its way to something else. The next one keeps it.
  bool was_fused = false;
  /// The pending tensors that it includes, which are fused when it is.
  std::vector<std::weak_ptr<Pending>> parts = {};
};

struct Storage : std::enable_shared_from_this<Storage> {
  Storage(const Hold& hold, DType element, Index elements)
      : workspace(hold.shared()), type(element), count(elements) {}

  const std::shared_ptr<Workspace> workspace;
  const DType type;
  const Index count;
  // One of these is set.
  std::shared_ptr<Allocation> memory;
  std::shared_ptr<Pending> pending;
};

/// Throws for a tensor that holds nothing.
Storage& storage_of(const Array& array);

inline DType type_of(const Array& array) {
  return storage_of(array).type;
}

/// In C order, with undefined elements.
Array allocate(const Hold& hold, DType type, const Shape& shape);

/// In C order, and computed when it is needed.
Array defer(const Hold& hold, Pending pending);
/// Replaces all of a storage's elements.
void defer_into(const std::shared_ptr<Storage>& storage, Pending pending);

/// Whether the view is all of its storage, in order.
bool is_whole(const Array& array);

/// Computes the storage, if it is pending.
const std::shared_ptr<Allocation>& memory_of(const Array& array);
/// Also computes all that is still to read it.
std::shared_ptr<Allocation> memory_for_writing(const Array& array);

/// The work that `array` can be fused as. If there is none, the array is in memory afterwards.
std::shared_ptr<Pending> fusible(const Array& array, Index result_count);

/// Adds the array's elements to an expression that is about to be launched over `result_count`.
Value fuse(Expression& expression, const Array& array, Index result_count);
Value fuse(Expression& expression, const Operand& operand, Index result_count);

/// Makes the pending result of `finish`, which gets the operands' values. Operands are computed
/// first where the kernel would otherwise grow too large.
Pending combine(const Hold& hold, std::span<const Operand> operands, const Shape& shape,
                const std::function<Value(Expression&, std::vector<Value>)>& finish);

/// Throws if elements of the view may share a place.
void check_writable(const Array& target);
/// Throws unless `source` broadcasts to `target`.
void check_fits(std::string_view operation, const Shape& source, const Shape& target);

}  // namespace surefoot::tensor::core
