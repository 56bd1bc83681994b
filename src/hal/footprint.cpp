#include "hal/footprint.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <utility>

#include "hal/pixels.hpp"

namespace surefoot {
namespace {

using Op = Term::Op;
__extension__ using Wide = __int128;

/// No number that is kept passes this, so no product or sum of a few overflows.
constexpr Wide largest = Wide{1} << 60;

/// `base + sum of steps[i] * variable[i]`. The variables are the three local ids, and then the
/// three group ids.
struct Affine {
  Wide base = 0;
  std::array<Wide, 6> steps{};

  [[nodiscard]] bool is_constant() const { return steps == Affine().steps; }
  [[nodiscard]] Affine plus(const Affine& other, Wide times) const {
    Affine result{base + times * other.base};
    for (std::size_t at = 0; at < steps.size(); ++at)
      result.steps[at] = steps[at] + times * other.steps[at];
    return result;
  }
};

/// `base + sum of steps[axis] * id[axis]`, where the global ids count from the grid's offset.
struct Linear {
  Wide base = 0;
  std::array<Wide, 3> steps{};
};

/// The work-items from `first` to `last` along each axis.
struct Box {
  std::array<Wide, 3> first{};
  std::array<Wide, 3> last{};

  [[nodiscard]] Wide lowest(const Linear& value) const {
    Wide result = value.base;
    for (std::size_t axis = 0; axis < 3; ++axis)
      result += std::min(value.steps[axis] * first[axis], value.steps[axis] * last[axis]);
    return result;
  }

  /// Keeps the items for which `guard` is not negative. False if those are none, or no box.
  bool narrow(const Linear& guard) {
    if (lowest(guard) >= 0) return true;
    if (std::ranges::count(guard.steps, 0) != 2) return false;
    const auto axis = static_cast<std::size_t>(std::ranges::find_if(guard.steps, std::identity()) -
                                               guard.steps.begin());
    const Wide step = guard.steps[axis];
    if (step > 0) {
      first[axis] = (step - 1 - guard.base) / step;
    } else {
      last[axis] = guard.base < 0 ? -1 : guard.base / -step;
    }
    return first[axis] <= last[axis];
  }
};

class Evaluator {
 public:
  explicit Evaluator(const Launch& launch) : launch_(launch) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const Wide global = launch.grid.global[axis];
      counts_[axis] = launch.grid.local.value_or(launch.grid.global)[axis];
      counts_[3 + axis] = (global + counts_[axis] - 1) / counts_[axis];
    }
  }

  [[nodiscard]] std::optional<Linear> value_of(const Formula& formula) const {
    std::vector<Affine> stack;
    for (const Term& term : formula) {
      const std::size_t operands = term.op < Op::resized ? 0 : term.op < Op::sum ? 1 : 2;
      if (stack.size() < operands) return std::nullopt;
      const auto result = operands == 0   ? leaf(term)
                          : operands == 1 ? stack.back()
                                          : combine(term.op, stack.end()[-2], stack.back());
      if (!result || !fits(*result, term)) return std::nullopt;
      stack.resize(stack.size() - operands);
      stack.push_back(*result);
    }
    return stack.size() == 1 ? in_global_ids(stack.back()) : std::nullopt;
  }

  /// The items that pass all of a store's guards.
  [[nodiscard]] std::optional<Box> items_of(const SureStore& store) const {
    Box box;
    for (std::size_t axis = 0; axis < 3; ++axis) box.last[axis] = launch_.grid.global[axis] - 1;
    for (const Formula& formula : store.guards) {
      const auto guard = value_of(formula);
      if (!guard || !box.narrow(*guard)) return std::nullopt;
    }
    return box;
  }

 private:
  [[nodiscard]] std::optional<Affine> leaf(const Term& term) const {
    if (term.op == Op::constant) return Affine{term.number};
    if (term.op == Op::argument) return integer_argument(term);
    const auto axis = static_cast<std::size_t>(term.number);
    const Grid& grid = launch_.grid;
    if (axis >= 3 || (term.op >= Op::local_id && !grid.local)) return std::nullopt;
    Affine value;
    switch (term.op) {
      case Op::image_side: {
        const auto* image = argument<ImageArgument>(term.parameter);
        if (image == nullptr) return std::nullopt;
        return Affine{
            std::array{image->shape.width, image->shape.height, image->shape.depth}[axis]};
      }
      case Op::global_id:
        value.base = grid.offset[axis];
        value.steps[axis] = 1;
        value.steps[3 + axis] = counts_[axis];
        return value;
      case Op::global_size:
        return Affine{grid.global[axis]};
      case Op::global_offset:
        return Affine{grid.offset[axis]};
      case Op::local_size:
        if (grid.global[axis] % counts_[axis] != 0) return std::nullopt;
        return Affine{counts_[axis]};
      case Op::group_count:
        return Affine{counts_[3 + axis]};
      default:
        value.steps[term.op == Op::local_id ? axis : 3 + axis] = 1;
        return value;
    }
  }

  template <typename Kind>
  [[nodiscard]] const Kind* argument(std::uint32_t index) const {
    return index < launch_.arguments.size() ? std::get_if<Kind>(&launch_.arguments[index])
                                            : nullptr;
  }

  [[nodiscard]] std::optional<Affine> integer_argument(const Term& term) const {
    const auto* value = argument<ValueArgument>(term.parameter);
    const std::size_t size = term.bits / 8;
    const auto at = static_cast<std::size_t>(term.number);
    if (value == nullptr || size == 0 || size > 8 || at > value->bytes.size() ||
        size > value->bytes.size() - at) {
      return std::nullopt;
    }
    std::int64_t number = 0;
    std::memcpy(&number, value->bytes.data() + at, size);
    const std::size_t spare_bits = 64 - 8 * size;
    return Affine{number << spare_bits >> spare_bits};
  }

  static std::optional<Affine> combine(Op op, const Affine& left, const Affine& right) {
    if (op == Op::sum || op == Op::difference) return left.plus(right, op == Op::sum ? 1 : -1);
    if (op == Op::product && left.is_constant()) return Affine().plus(right, left.base);
    if (op == Op::product && right.is_constant()) return Affine().plus(left, right.base);
    if (op == Op::quotient && left.is_constant() && right.is_constant() && right.base > 0)
      return Affine{left.base / right.base};
    return std::nullopt;
  }

  /// Whether every item's value is in the range of the term's type.
  [[nodiscard]] bool fits(const Affine& value, const Term& term) const {
    Wide lowest = value.base;
    Wide highest = value.base;
    for (std::size_t at = 0; at < counts_.size(); ++at) {
      const Wide step = value.steps[at];
      if (step < -largest || step > largest || counts_[at] > largest) return false;
      (step < 0 ? lowest : highest) += step * (counts_[at] - 1);
    }
    const Wide limit = std::min(largest, (Wide{1} << std::min<int>(term.bits, 64)) / 2);
    return lowest >= (term.op == Op::non_negative ? 0 : -limit) && highest < limit;
  }

  [[nodiscard]] std::optional<Linear> in_global_ids(const Affine& value) const {
    Linear result{value.base};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (launch_.grid.global[axis] == 1) continue;
      const Wide of_group = value.steps[3 + axis];
      const Wide step = counts_[axis] == 1 ? of_group : value.steps[axis];
      if (counts_[3 + axis] != 1 && of_group != step * counts_[axis]) return std::nullopt;
      result.steps[axis] = step;
    }
    return result;
  }

  const Launch& launch_;
  std::array<Wide, 6> counts_{};  // Of each variable's values.
};

/// Runs of `length`, from `first` on and then repeated along each axis.
struct Lattice {
  struct Axis {
    Wide step = 0;
    Wide count = 0;
    auto operator<=>(const Axis&) const = default;
  };

  Lattice(const Linear& place, const Box& items, Wide run)
      : first(items.lowest(place)), length(run) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const Wide step = place.steps[axis];
      axes[axis] = {step < 0 ? -step : step, items.last[axis] - items.first[axis] + 1};
    }
    std::ranges::sort(axes);
  }

  /// The end of what is filled without a gap from `first`.
  [[nodiscard]] Wide end() const {
    Wide filled = length;
    for (const auto& [step, count] : axes) filled += step <= filled ? step * (count - 1) : 0;
    return first + filled;
  }

  auto operator<=>(const Lattice&) const = default;

  std::array<Axis, 3> axes;
  Wide first;
  Wide length;
};

ByteRange in_buffer(const Evaluator& evaluator, const BufferArgument& buffer,
                    std::span<const SureStore> stores) {
  std::vector<Lattice> lattices;
  for (const SureStore& store : stores) {
    const auto items = evaluator.items_of(store);
    const auto place = store.place.size() == 1 ? evaluator.value_of(store.place[0]) : std::nullopt;
    if (items && place) lattices.emplace_back(*place, *items, store.bytes);
  }
  std::ranges::sort(lattices);
  ByteRange longest;
  for (auto next = lattices.begin(); next != lattices.end();) {
    // An item's stores of neighbouring bytes count as one.
    Lattice all = *next;
    for (;
         next != lattices.end() && next->axes == all.axes && next->first <= all.first + all.length;
         ++next) {
      all.length = std::max(all.length, next->first + next->length - all.first);
    }
    const auto clamped = [&](Wide offset) {
      return buffer.offset +
             static_cast<std::uint64_t>(std::clamp<Wide>(offset + buffer.interior, 0, buffer.size));
    };
    const ByteRange filled{clamped(all.first), clamped(all.end())};
    if (filled.size() > longest.size()) longest = filled;
  }
  return longest;
}

bool fills_image(const Evaluator& evaluator, const ImageShape& shape, const SureStore& store) {
  const auto items = evaluator.items_of(store);
  std::vector<std::uint32_t> sides{shape.width, shape.height, shape.depth};
  if (shape.type == ImageType::image1d_array) std::swap(sides[1], sides[2]);
  std::array<bool, 3> is_taken{};
  for (std::size_t at = 0; items && at < sides.size(); ++at) {
    const auto place = at < store.place.size() ? evaluator.value_of(store.place[at]) : Linear();
    if (!place) return false;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (place->steps[axis] != 0 && std::exchange(is_taken[axis], true)) return false;
    }
    const Lattice pixels(*place, *items, 1);
    if (pixels.first > 0 || pixels.end() < sides[at]) return false;
  }
  return items.has_value();
}

}  // namespace

ByteRange footprint(const Launch& launch, std::uint32_t parameter,
                    std::span<const SureStore> stores) {
  if (stores.empty() || launch.grid.part || std::ranges::count(launch.grid.global, 0) != 0)
    return {};
  const Evaluator evaluator(launch);
  const Argument& argument = launch.arguments.at(parameter);
  if (const auto* buffer = std::get_if<BufferArgument>(&argument))
    return in_buffer(evaluator, *buffer, stores);
  const auto* image = std::get_if<ImageArgument>(&argument);
  // A write may leave a pixel's padding alone.
  if (image == nullptr || image->shape.size() != image->shape.extent().bytes() ||
      is_packed(image->shape.format) ||
      image->shape.format.channels().find('x') != std::string_view::npos) {
    return {};
  }
  const bool is_filled = std::ranges::any_of(
      stores, [&](const SureStore& store) { return fills_image(evaluator, image->shape, store); });
  return is_filled ? ByteRange{image->offset, image->offset + image->shape.size()} : ByteRange{};
}

}  // namespace surefoot
