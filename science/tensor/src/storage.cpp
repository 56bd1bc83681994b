#include "storage.hpp"

#include <algorithm>

#include "each.hpp"

namespace surefoot::tensor::core {
namespace {

constexpr std::size_t most_fused_steps = 64;
constexpr std::size_t most_fused_loads = 12;
/// Work that a broadcast would repeat this often is done once instead, unless all of it is small.
constexpr Index most_repeats = 8;
constexpr Index smallest_worth_a_launch = 1 << 16;

constexpr std::uint64_t large_memory_bytes = 1 << 20;

template <typename Elements>
std::uint64_t bytes_of(const Elements& elements) {
  return elements.count * facts(elements.type).size;
}

void adopt(Storage& storage, std::shared_ptr<Allocation> memory) {
  memory->owner = storage.weak_from_this();
  storage.memory = std::move(memory);
  storage.pending.reset();
}

std::shared_ptr<Allocation> new_memory(const Hold& hold, const Storage& storage) {
  auto memory = std::make_shared<Allocation>(hold, storage.type, storage.count);
  if (bytes_of(storage) >= large_memory_bytes) hold->large_memories.push_back(memory);
  return memory;
}

void mark_fused(Pending& pending) {
  pending.was_fused = true;
  for (const auto& entry : pending.parts) {
    if (const auto part = entry.lock()) part->was_fused = true;
  }
}

/// Memory that only this expression still reads, and each element only for its own result.
std::shared_ptr<Allocation> reusable_memory(const Storage& storage) {
  for (const Step& step : storage.pending->expression.steps()) {
    if (step.kind == Step::Kind::load && step.memory.use_count() == 1 &&
        step.type == storage.type && step.memory->count == storage.count &&
        count_of(step.layout.shape) == storage.count && is_contiguous(step.layout)) {
      return step.memory;
    }
  }
  return nullptr;
}

void compute(Storage& storage) {
  if (!storage.pending) return;
  const Hold hold(storage.workspace);
  const std::shared_ptr<Pending> pending = storage.pending;
  std::shared_ptr<Allocation> memory = reusable_memory(storage);
  if (!memory) memory = new_memory(hold, storage);
  store(hold, pending->expression, pending->result, *memory, c_order(pending->shape));
  mark_fused(*pending);
  // A failover callback may have computed or replaced it meanwhile.
  if (storage.pending == pending) adopt(storage, std::move(memory));
}

/// Otherwise keeping a row of each of many large tensors would keep them all.
void compute_small_readers_of_orphans(const Hold& hold) {
  std::erase_if(hold->large_memories, [](const auto& memory) { return memory.expired(); });
  std::vector<std::shared_ptr<Storage>> due;
  for (const auto& entry : hold->large_memories) {
    const auto memory = entry.lock();
    if (!memory) continue;
    if (const auto owner = memory->owner.lock(); owner && owner->memory == memory) continue;
    for (const auto& reader : memory->readers) {
      const auto pending = reader.lock();
      auto storage = pending ? pending->owner.lock() : nullptr;
      if (storage && bytes_of(*storage) <= bytes_of(*memory) / 4) due.push_back(std::move(storage));
    }
  }
  for (const auto& storage : due) compute(*storage);
}

/// Also bounds the memory that waiting keeps alive.
bool is_too_large(const Expression& expression, const Device& device) {
  std::vector<const Allocation*> read;
  std::uint64_t bytes = 0;
  for (const Step& step : expression.steps()) {
    if (!step.memory) continue;
    if (std::ranges::count(read, step.memory.get()) == 0) {
      bytes += bytes_of(*step.memory);
    }
    read.push_back(step.memory.get());
  }
  return expression.steps().size() > most_fused_steps || read.size() > most_fused_loads ||
         bytes > device.global_memory / 4;
}

void check_device_has(const Hold& hold, DType type) {
  if (type == DType::float64 && !hold->device().doubles) {
    fail("this needs float64, which " + hold->device().name +
         " lacks: cast to float first, or make the context with Requirements{.doubles = true}");
  }
}

Array new_array(const Hold& hold, DType type, const Shape& shape) {
  check_device_has(hold, type);
  auto storage = std::make_shared<Storage>(hold, type, count_of(shape));
  if (bytes_of(*storage) >= large_memory_bytes) compute_small_readers_of_orphans(hold);
  return {std::move(storage), c_order(shape)};
}

}  // namespace

Storage& storage_of(const Array& array) {
  if (!array.storage) fail("this tensor holds nothing: it was never assigned, or was moved from");
  return *array.storage;
}

Hold::Hold(const Array& array) : Hold(storage_of(array).workspace) {}

void Hold::admit(std::string_view operation, const Array& array) const {
  if (storage_of(array).workspace != workspace_) {
    fail(std::string(operation) + ": the tensors are of different contexts; copy one with to()");
  }
}

Array allocate(const Hold& hold, DType type, const Shape& shape) {
  Array array = new_array(hold, type, shape);
  adopt(*array.storage, new_memory(hold, *array.storage));
  return array;
}

Array defer(const Hold& hold, Pending pending) {
  for (const Step& step : pending.expression.steps()) check_device_has(hold, step.type);
  Array array = new_array(hold, pending.expression.type_of(pending.result), pending.shape);
  defer_into(array.storage, std::move(pending));
  return array;
}

void defer_into(const std::shared_ptr<Storage>& storage, Pending pending) {
  pending.owner = storage;
  storage->pending = std::make_shared<Pending>(std::move(pending));
  storage->memory.reset();
  for (const Step& step : storage->pending->expression.steps()) {
    if (!step.memory) continue;
    auto& readers = step.memory->readers;
    if (readers.size() == readers.capacity()) {
      std::erase_if(readers, [](const auto& reader) { return reader.expired(); });
      readers.reserve(2 * readers.size());
    }
    readers.push_back(storage->pending);
  }
  if (storage->workspace->is_interrupted()) compute(*storage);
}

bool is_whole(const Array& array) {
  return count_of(array.layout.shape) == storage_of(array).count && is_contiguous(array.layout);
}

const std::shared_ptr<Allocation>& memory_of(const Array& array) {
  compute(storage_of(array));
  return array.storage->memory;
}

std::shared_ptr<Allocation> memory_for_writing(const Array& array) {
  std::shared_ptr<Allocation> memory = memory_of(array);
  for (auto& readers = memory->readers; !readers.empty();) {
    const auto reader = readers.back().lock();
    if (const auto owner = reader ? reader->owner.lock() : nullptr;
        owner && owner->pending == reader) {
      compute(*owner);
    } else {
      readers.pop_back();
    }
  }
  return memory;
}

std::shared_ptr<Pending> fusible(const Array& array, Index result_count) {
  Storage& storage = storage_of(array);
  if (!storage.pending) return nullptr;
  const std::size_t steps = storage.pending->expression.steps().size();
  const bool would_repeat =
      storage.pending->was_fused ||
      (result_count >= smallest_worth_a_launch && result_count / most_repeats >= storage.count);
  if ((steps == 1 || !would_repeat) && array.layout.shape == storage.pending->shape &&
      is_whole(array)) {
    return storage.pending;
  }
  compute(storage);
  return nullptr;
}

Value fuse(Expression& expression, const Array& array, Index result_count) {
  const auto pending = fusible(array, result_count);
  if (!pending) return expression.load(memory_of(array), array.layout);
  mark_fused(*pending);
  return expression.include(pending->expression, pending->result);
}

Value fuse(Expression& expression, const Operand& operand, Index result_count) {
  if (operand.number) return expression.constant(*operand.number, operand.type);
  return expression.cast(fuse(expression, operand.array, result_count), operand.type);
}

Pending combine(const Hold& hold, std::span<const Operand> operands, const Shape& shape,
                const std::function<Value(Expression&, std::vector<Value>)>& finish) {
  const Index count = count_of(shape);
  for (;;) {
    Pending result{{}, 0, shape};
    Expression& expression = result.expression;
    std::vector<Value> values;
    const Array* largest = nullptr;
    std::size_t most_steps = 0;
    for (const Operand& operand : operands) {
      const auto part = operand.number ? nullptr : fusible(operand.array, count);
      if (!part) {
        values.push_back(fuse(expression, operand, count));
        continue;
      }
      values.push_back(
          expression.cast(expression.include(part->expression, part->result), operand.type));
      result.parts.push_back(part);
      for (const auto& inner : part->parts) {
        if (!inner.expired() && result.parts.size() < most_fused_steps)
          result.parts.push_back(inner);
      }
      if (part->expression.steps().size() <= most_steps) continue;
      most_steps = part->expression.steps().size();
      largest = &operand.array;
    }
    result.result = finish(expression, std::move(values));
    if (largest == nullptr || !is_too_large(expression, hold->device())) return result;
    expression = {};  // It would keep the operand from reusing memory.
    compute(*largest->storage);
  }
}

void check_writable(const Array& target) {
  if (may_overlap_itself(target.layout)) {
    fail("cannot write through a view whose elements may share places (shape " +
         text_of(target.layout.shape) + ", strides " + text_of(target.layout.strides) +
         "): clone it first");
  }
}

void check_fits(std::string_view operation, const Shape& source, const Shape& target) {
  if (broadcast(source, target) != target) {
    fail(std::string(operation) + ": shape " + text_of(source) + " does not broadcast to " +
         text_of(target));
  }
}

const Context& context_of(const Array& array) {
  return storage_of(array).workspace->context();
}

void evaluate(const Array& array) {
  const Hold hold(array);
  memory_of(array);
}

void lend_buffer(const Array& array, const std::function<void(void*)>& use) {
  const Hold hold(array);
  const std::shared_ptr<Allocation> memory = memory_for_writing(array);
  std::visit([&](auto& buffer) { use(&buffer); }, memory->buffer);
}

}  // namespace surefoot::tensor::core
