#include "unit/backends/cpu/warp_model.hpp"

#include <fmt/format.h>

#include <array>
#include <random>

namespace surefoot::testing {
namespace {

using Word = std::uint32_t;
using LaneWords = std::array<Word, 64>;
using LaneMask = std::uint64_t;

struct WarpState {
  Word number = 0;
  std::array<LaneWords, 2> variables{};
  std::array<LaneWords, 4> arrays{};  ///< Global, local, and the two fields of the local pairs.
  std::array<Word, 4> counters{};
  LaneMask continued = 0;
  LaneMask returned = 0;
};

constexpr std::array array_elements{"g[{}]", "s[{}]", "p[{}].a", "p[{}].b"};

struct WarpExpression {
  std::string text;
  std::function<Word(const WarpState&, Word lane)> value;
};

struct WarpStatement {
  std::string text;
  std::function<LaneMask(WarpState&, LaneMask)> run;  ///< Gives the lanes that reach its end.
};

void for_lanes(LaneMask lanes, const std::function<void(Word)>& body) {
  for (; lanes != 0; lanes &= lanes - 1) body(std::countr_zero(lanes));
}

LaneWords evaluate(const WarpExpression& expression, const WarpState& warp, LaneMask lanes) {
  LaneWords values{};
  for_lanes(lanes, [&](Word lane) { values[lane] = expression.value(warp, lane); });
  return values;
}

LaneMask where(const WarpExpression& condition, const WarpState& warp, LaneMask lanes) {
  LaneMask holds = 0;
  for_lanes(lanes, [&](Word lane) { holds |= LaneMask{condition.value(warp, lane) != 0} << lane; });
  return holds;
}

class WarpGenerator {
 public:
  WarpGenerator(unsigned seed, Word width) : random_(seed), width_(width) {}

  WarpStatement block(unsigned depth, unsigned length) {
    std::vector<WarpStatement> parts;
    std::string text;
    while (parts.size() < length) text += parts.emplace_back(statement(depth)).text + "\n";
    return {text, [=](WarpState& warp, LaneMask lanes) {
              for (const WarpStatement& part : parts) lanes = part.run(warp, lanes);
              return lanes;
            }};
  }

 private:
  Word below(Word end) { return random_() % end; }

  WarpExpression variable() {
    const Word which = below(2);
    return {fmt::format("v{}", which),
            [=](const WarpState& warp, Word lane) { return warp.variables[which][lane]; }};
  }

  /// The same in all lanes that are active.
  WarpExpression uniform() {
    const Word number = below(7);
    if (loops_ != 0 && below(2) == 0) {
      const Word loop = below(loops_);
      return {fmt::format("i{}", loop), [=](const WarpState& w, Word) { return w.counters[loop]; }};
    }
    if (below(3) == 0) return {"warp", [](const WarpState& warp, Word) { return warp.number; }};
    return {fmt::format("{}u", number), [=](const WarpState&, Word) { return number; }};
  }

  /// An index that no two lanes share.
  WarpExpression permutation() {
    if (below(3) == 0) return {"lane", [](const WarpState&, Word lane) { return lane; }};
    const Word factor = 2 * below(3) + 1;
    const WarpExpression shift = uniform();
    return {fmt::format("(lane * {} + {}) % W", factor, shift.text),
            [=, width = width_](const WarpState& warp, Word lane) {
              return (lane * factor + shift.value(warp, lane)) % width;
            }};
  }

  WarpExpression index() {
    if (below(2) == 0) return permutation();
    const WarpExpression any = below(2) == 0 ? variable() : uniform();
    return {any.text + " % W", [=, width = width_](const WarpState& warp, Word lane) {
              return any.value(warp, lane) % width;
            }};
  }

  static std::string element(Word array, const WarpExpression& at) {
    return fmt::format(fmt::runtime(array_elements[array]), at.text);
  }

  WarpExpression load() {
    const Word array = below(4);
    const WarpExpression at = index();
    return {element(array, at),
            [=](const WarpState& w, Word lane) { return w.arrays[array][at.value(w, lane)]; }};
  }

  WarpExpression small_number() {
    const Word kind = below(4);
    const WarpExpression any = kind == 0   ? uniform()
                               : kind == 1 ? permutation()
                               : kind == 2 ? variable()
                                           : load();
    const Word divisor = below(2) == 0 ? 1 : width_ / 3;
    const Word count = 2 + below(3);
    return {fmt::format("({}) / {} % {}", any.text, divisor, count),
            [=](const WarpState& w, Word lane) { return any.value(w, lane) / divisor % count; }};
  }

  WarpStatement assignment() {
    const Word which = below(2);
    const WarpExpression term = load();
    return {fmt::format("v{0} = v{0} * 5 + {1};", which, term.text),
            [=](WarpState& warp, LaneMask lanes) {
              for_lanes(lanes, [&](Word lane) {
                Word& own = warp.variables[which][lane];
                own = own * 5 + term.value(warp, lane);
              });
              return lanes;
            }};
  }

  /// Which of two plain stores in the arms of a branch comes last is open, so arms have none.
  WarpStatement store() {
    const Word array = below(4);
    const bool is_atomic = below(4) == 0;
    const bool adds = is_atomic || (arms_ != 0 && loops_ == 0) || below(2) == 0;
    const WarpExpression at = is_atomic ? index() : permutation();
    const WarpExpression given = below(2) == 0 ? variable() : load();
    return {is_atomic ? fmt::format("atomic_add(&{}, {});", element(array, at), given.text)
                      : fmt::format("{} {}= {};", element(array, at), adds ? "+" : "", given.text),
            [=](WarpState& warp, LaneMask lanes) {
              const LaneWords places = evaluate(at, warp, lanes);
              const LaneWords values = evaluate(given, warp, lanes);
              for_lanes(lanes, [&](Word lane) {
                Word& word = warp.arrays[array][places[lane]];
                word = (adds ? word : 0) + values[lane];
              });
              return lanes;
            }};
  }

  WarpStatement struct_copy() {
    const WarpExpression to = permutation();
    const WarpExpression from = index();
    return {fmt::format("p[{}] = p[{}];", to.text, from.text),
            [=](WarpState& warp, LaneMask lanes) {
              const WarpState before = warp;
              for_lanes(lanes, [&](Word lane) {
                for (const Word field : {2, 3}) {
                  warp.arrays[field][to.value(before, lane)] =
                      before.arrays[field][from.value(before, lane)];
                }
              });
              return lanes;
            }};
  }

  WarpStatement branch(unsigned depth) {
    const WarpExpression condition = small_number();
    ++arms_;
    const WarpStatement yes = block(depth + 1, 1 + below(2));
    const WarpStatement no = block(depth + 1, below(3));
    --arms_;
    return {fmt::format("if ({}) {{\n{}}} else {{\n{}}}", condition.text, yes.text, no.text),
            [=](WarpState& warp, LaneMask lanes) {
              const LaneMask taken = where(condition, warp, lanes);
              const LaneMask through_yes = yes.run(warp, taken);
              return through_yes | no.run(warp, lanes & ~taken);
            }};
  }

  /// Code on the way out of a loop may run at once or after the loop, so there is none.
  WarpStatement jump(unsigned depth) {
    const Word kind = loops_ != 0 ? below(5) : 4;
    const WarpExpression condition = small_number();
    ++arms_;
    const WarpStatement last = block(depth + 1, kind < 2 || loops_ == 0 ? below(2) : 0);
    --arms_;
    const char* word = kind < 2 ? "continue" : kind < 4 ? "break" : "return";
    return {fmt::format("if ({} == 1) {{ {} {}; }}", condition.text, last.text, word),
            [=](WarpState& warp, LaneMask lanes) {
              const auto is_one = [&](const WarpState& w, Word l) {
                return condition.value(w, l) == 1;
              };
              const LaneMask taken = where({"", is_one}, warp, lanes);
              const LaneMask leaving = last.run(warp, taken);
              if (kind < 2) warp.continued |= leaving;
              if (kind == 4) warp.returned |= leaving;
              return lanes & ~taken;
            }};
  }

  WarpStatement loop(unsigned depth) {
    const WarpExpression count = small_number();
    const Word level = loops_++;
    const WarpStatement body = block(depth + 1, 1 + below(3));
    --loops_;
    // In the second form, `continue` leads straight to the loop's head.
    constexpr std::array forms{"for (uint i{0} = 0; i{0} <= {1}; ++i{0}) {{\n{2}}}",
                               "{{ uint i{0} = -1; while (++i{0} <= {1}) {{\n{2}}} }}"};
    return {fmt::format(fmt::runtime(forms[below(2)]), level, count.text, body.text),
            [=](WarpState& warp, LaneMask lanes) {
              const LaneMask continued_outside = std::exchange(warp.continued, 0);
              const auto goes_on = [&](const WarpState& w, Word lane) {
                return w.counters[level] <= count.value(w, lane);
              };
              warp.counters[level] = 0;
              for (LaneMask inside = lanes; inside != 0; ++warp.counters[level]) {
                inside = body.run(warp, where({"", goes_on}, warp, inside));
                inside |= std::exchange(warp.continued, 0);
              }
              warp.continued = continued_outside;
              return lanes & ~warp.returned;
            }};
  }

  WarpStatement statement(unsigned depth) {
    const Word kind = below(depth < 3 ? 14 : 8);
    if (kind < 3) return assignment();
    if (kind < 7) return store();
    if (kind < 8) return struct_copy();
    if (kind < 10) return branch(depth);
    return kind < 12 ? loop(depth) : jump(depth);
  }

  std::mt19937 random_;
  Word width_;
  Word loops_ = 0;
  Word arms_ = 0;
};

constexpr const char* warp_kernel = R"(
#define W {}u
typedef struct {{ uint a, b; }} Pair;
void body(uint warp, uint lane, global uint* g, local uint* s, local Pair* p, uint* result) {{
  uint v0 = lane * 77 + warp, v1 = lane ^ 21;
  {}
  *result = v0 ^ v1;
}}
kernel void k(global uint* memory, global uint* out) {{
  local uint words[256];
  local Pair pairs[256];
  uint items = get_local_size(0) * get_local_size(1) * get_local_size(2);
  uint slots = (items + W - 1) / W * W, start = get_group_id(0) * slots;
  uint me = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) +
            get_local_id(0);
  for (uint at = me; at < slots; at += items) {{
    words[at] = at % W * 3;
    pairs[at] = (Pair){{at % W, 9}};
  }}
  barrier(CLK_LOCAL_MEM_FENCE);
  uint first = me / W * W, result = 0;
  body((start + me) / W, me % W, memory + start + first, words + first, pairs + first, &result);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint at = me; at < slots; at += items) {{
    vstore4((uint4)(at == me ? result : 0, words[at], pairs[at].a, pairs[at].b), start + at, out);
  }}
}})";

}  // namespace

WarpProgram generate_warp_program(unsigned seed, unsigned width) {
  const WarpStatement body = WarpGenerator(seed, width).block(0, 6);
  const auto run_warp = [=](unsigned number, unsigned items, std::vector<Word>& memory,
                            std::vector<Word>& out) {
    WarpState warp{number};
    for (Word lane = 0; lane < width; ++lane) {
      warp.variables[0][lane] = lane * 77 + number;
      warp.variables[1][lane] = lane ^ 21;
      const std::array initial{memory[number * width + lane], lane * 3, lane, 9U};
      for (Word array = 0; array < 4; ++array) warp.arrays[array][lane] = initial[array];
    }
    const LaneMask finished = body.run(warp, ~LaneMask{0} >> (64 - items));
    for (Word lane = 0; lane < width; ++lane) {
      const std::size_t slot = number * width + lane;
      memory[slot] = warp.arrays[0][lane];
      if ((finished >> lane & 1) != 0)
        out[4 * slot] = warp.variables[0][lane] ^ warp.variables[1][lane];
      for (Word array = 1; array < 4; ++array) out[4 * slot + array] = warp.arrays[array][lane];
    }
  };
  return {fmt::format(fmt::runtime(warp_kernel), width, body.text), run_warp};
}

}  // namespace surefoot::testing
