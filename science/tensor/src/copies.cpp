// Copies and writes, within a context, between contexts and to and from the host.

#include "each.hpp"
#include "operations.hpp"

namespace surefoot::tensor::core {
namespace {

Pending copy_of(const Hold& hold, const Operand& source, const Shape& shape) {
  return combine(hold, {&source, 1}, shape,
                 [](Expression&, std::vector<Value> values) { return values[0]; });
}

/// Whether writing an element of the layout could change what another element reads.
bool conflicts(const Expression& expression, const Allocation& memory, const Layout& layout) {
  return std::ranges::any_of(expression.steps(), [&](const Step& step) {
    return step.memory.get() == &memory && !coincide(step.layout, layout) &&
           may_overlap(step.layout, layout);
  });
}

void write_part(const Hold& hold, const Array& target, Operand source) {
  const Layout& layout = target.layout;
  evaluate(target);
  Expression expression;
  Value value = fuse(expression, source, count_of(layout.shape));
  source.array = {};  // If it was a temporary, it now needs no computing of its own.
  const std::shared_ptr<Allocation> memory = memory_for_writing(target);
  if (conflicts(expression, *memory, layout)) {
    const Array between = allocate(hold, memory->type, layout.shape);
    store(hold, std::exchange(expression, {}), value, *memory_of(between), between.layout);
    value = expression.load(memory_of(between), between.layout);
  }
  store(hold, std::move(expression), value, *memory, layout);
}

}  // namespace

Array convert(const Operand& source) {
  const Hold hold(source.array);
  return defer(hold, copy_of(hold, source, source.array.layout.shape));
}

Array contiguous(const Array& array) {
  return is_contiguous(array.layout) ? array : convert(as_it_is(array));
}

void assign(const Array& target, Operand source) {
  storage_of(target);
  check_writable(target);
  if (!source.number) {
    check_fits("assign", source.array.layout.shape, target.layout.shape);
    if (context_of(source.array) != context_of(target)) {
      source.array = transfer(source.array, context_of(target));
    }
  }
  const Hold hold(target);
  if (is_whole(target)) {
    defer_into(target.storage, copy_of(hold, source, target.layout.shape));
  } else if (count_of(target.layout.shape) != 0) {
    write_part(hold, target, std::move(source));
  }
}

Array transfer(const Array& array, const Context& context) {
  if (context_of(array) == context) return convert(as_it_is(array));
  // Never both locks at once: another thread may be copying the other way.
  Array result = allocate(Hold(context), type_of(array), array.layout.shape);
  if (size_of(array) == 0) return result;
  const Hold hold(array);
  const Array source = contiguous(array);
  std::visit(
      [&]<typename Typed>(Typed& buffer) {
        buffer.copy_from(std::get<Typed>(memory_of(source)->buffer), source.layout.offset, 0,
                         buffer.size());
      },
      result.storage->memory->buffer);
  return result;
}

Array from_host(const Context& context, DType type, const void* values, std::size_t count,
                const Shape& shape) {
  const Hold hold(context);
  const Array array = reshape(allocate(hold, type, {static_cast<Index>(count)}), shape);
  std::visit(
      [&]<typename T>(Buffer<T>& buffer) { buffer.write({static_cast<const T*>(values), count}); },
      memory_of(array)->buffer);
  return array;
}

void read(const Array& array, void* target, std::size_t count) {
  if (std::cmp_not_equal(size_of(array), count)) {
    fail("a tensor of shape " + text_of(array.layout.shape) + " cannot be read as " +
         (count == 1 ? "one element" : std::to_string(count) + " elements"));
  }
  if (count == 0) return;
  Event done;
  {
    const Hold hold(array);
    const Array source = contiguous(array);
    done = std::visit(
        [&]<typename T>(const Buffer<T>& buffer) {
          return buffer.read_async({static_cast<T*>(target), count}, source.layout.offset);
        },
        memory_of(source)->buffer);
  }
  done.wait();
  Hold(array)->follow_failover();
}

Array cat(const std::vector<Array>& parts, Index axis) {
  if (parts.empty()) fail("cat: there are no tensors to join");
  const Hold hold(parts[0]);
  const Shape& first = parts[0].layout.shape;
  const std::size_t along = checked_axis("cat", axis, first);
  Shape shape = first;
  shape[along] = 0;
  for (const Array& part : parts) {
    hold.admit("cat", part);
    if (collapsed(part.layout.shape, only(along)) != collapsed(first, only(along))) {
      fail("cat: shapes " + text_of(first) + " and " + text_of(part.layout.shape) +
           " differ beyond axis " + std::to_string(along));
    }
    shape[along] += part.layout.shape[along];
    count_of(shape);
  }
  Array result = allocate(hold, type_of(parts[0]), shape);
  Index start = 0;
  for (const Array& part : parts) {
    const Index length = part.layout.shape[along];
    if (size_of(part) != 0) write_part(hold, narrow(result, axis, start, length), as_it_is(part));
    start += length;
  }
  return result;
}

Array stack(std::vector<Array> parts, Index axis) {
  if (parts.empty()) fail("stack: there are no tensors to join");
  const Shape first = parts[0].layout.shape;
  checked_axis("stack", axis, first, 1);
  for (Array& part : parts) {
    if (part.layout.shape != first) {
      fail("stack: shapes " + text_of(first) + " and " + text_of(part.layout.shape) + " differ");
    }
    part = unsqueeze(part, axis);
  }
  return cat(parts, axis);
}

}  // namespace surefoot::tensor::core
