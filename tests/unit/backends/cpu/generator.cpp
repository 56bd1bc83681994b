#include "unit/backends/cpu/generator.hpp"

#include <fmt/core.h>

#include <random>
#include <vector>

namespace surefoot::testing {
namespace {

// v0 to v3 differ between items. u0 and u1 start alike, and so do `table` and the loop counters,
// but may come to differ. `same` never does, so it may decide about barriers.
constexpr const char* prologue = R"(
typedef struct { uint a; ushort b; ulong c; } Mixed;
kernel void k(global const uint* in, global uint* out, global uint* totals, uint p) {
  uint x = get_global_id(0), w = get_global_size(0), n = w * get_global_size(1);
  uint i = get_global_id(1) * w + x, same = p;
  uint v0 = i, v1 = in[i], v2 = x, v3 = 3, u0 = p, u1 = get_global_id(1);
  uint own[6] = {1, 2, 3, 4, 5, 6}, table[4] = {p, 7, 8, 9};
  Mixed mixed[2] = {{1, 2, 3}, {4, 5, 6}};
  uint4 q = (uint4)(x, 1, p, v1);
  float f = x;
  double d = 1;
  global uint* mine = out + 16 * n + 4 * i;
)";

constexpr const char* group_prologue = R"(
  local uint shared[64];
  uint size = get_local_size(0) * get_local_size(1);
  uint l = get_local_id(1) * get_local_size(0) + get_local_id(0);
)";

constexpr const char* epilogue = R"(
  out[i] = v0; out[n + i] = v1; out[2 * n + i] = v2 ^ v3 * 3; out[3 * n + i] = u0 + u1 * 5;
  out[4 * n + i] = own[v0 % 6] + table[p % 4] + mixed[v1 & 1].b + (uint)mixed[p & 1].c;
  out[5 * n + i] = q.x + q.y * 3 + q.z * 5 + q.w * 7 + as_uint(f) + (uint)(as_ulong(d) >> 29);
}
)";

// In these patterns, each $ and the letter after it stands for a random piece of that kind.
const std::vector<const char*> leaves{"$v", "$v", "$u", "$u", "i", "x", "p", "$k", "$k", "$n"};

const std::vector<const char*> expressions{
    "($e + $e)",
    "($e - $e)",
    "($e * $e)",
    "($e ^ $e)",
    "($e & $e)",
    "($e >> $k)",
    "($e << 2)",
    "($e / ($e | 1))",
    "($e % ($k + 2))",
    "(uint)((int)$e % (int)($e & 15 | 1))",
    "min($e, $e)",
    "($c ? $e : $e)",
    "in[$x]",
    "in[$x]",
    "in[$e % 1024]",
    "own[$e % 6]",
    "own[$n % 6]",
    "table[$n % 4]",
    "table[$e % 4]",
    "q.y",
    "q[$e & 3]",
    "mixed[$e & 1].a",
    "(uint)mixed[$n & 1].b",
    "(uint)((ulong)$e * $e >> 20)",
    "(uint)((long)(int)$e / (long)($e | 1))",
    "popcount($e)",
    "convert_uint_sat(f)",
    "mine[$e & 3]",
    "(uint)((global const uchar*)in)[$x]",
    "(uint)((global const short*)in)[$x]",
    "(uint)as_uchar4($e).z",
    "(uint)any(q > $e)",
};

/// Below 1024, for up to 200 items.
const std::vector<const char*> indices{
    "i",
    "i + $k",
    "2 * i + 1",
    "3 * i",
    "4 * i + 2",
    "n - 1 - i",
    "(i + $u) % n",
    "(i + p) & 63",
    "(uchar)(i + p)",
    "i / (p % 40 + 1)",
    "i >> 5",
    "min(i + 3, n - 1)",
    "max((int)x - 2, 0)",
    "(x == 0 ? w - 1 : x - 1)",
    "($n & 3) * n + i",
    "i % w + i / w * w",
    "(size_t)x + (p & 7)",
    "(x + p) % 1024",
    "(int)(i + p) - (int)p",
    "$n & 255",
};

const std::vector<const char*> conditions{
    "$e < $e", "($e & 1)",       "($v & 2)",       "$e % 3 == 0", "x < $k",
    "x >= $k", "i != $k",        "x + $k < w",     "(p & $k)",    "$u % 2",
    "$n > 1",  "(($c) && ($c))", "(($c) || ($c))", "f > $k",      "x == $k",
};

const std::vector<const char*> assignments{
    "$v = $e;",
    "$v += $e;",
    "$v ^= $e;",
    "$v += $k;",
    "$u += $k;",
    "$u = $u * 3 + $n;",
    "$u = $k;",
    "own[$e % 6] = $e;",
    "own[$n % 6] += $e;",
    "table[$n % 4] = $n + $k;",
    "table[p % 4] += 1;",
    "mixed[$e & 1].b = $e;",
    "mixed[$n & 1].c += $e;",
    "mixed[$e & 1] = mixed[p & 1];",
    "q = q.wzxy + $e;",
    "q.xz += vload2(i, in);",
    "q ^= vload4($e % 256, in);",
    "q += ((global const uint4*)in)[i];",
    "q.xyz += vload3(i, in);",
    "q[$e & 3] = $e;",
    "q = select(q, q.yzwx, q > $e);",
    "f = f * 0.5f + ($e & 255);",
    "f = sqrt(f + 1);",
    "f = fabs(sin(f * 3e4f)) * 9;",
    "d = d / 2 + exp(-(double)($e & 7));",
    "out[(6 + $n % 4) * n + i] += $e;",
    "out[11 * n - 1 - i] = $e;",
    "out[11 * n + 2 * i] ^= $e;",
    "((global uchar*)(out + 13 * n))[i] = $e;",
    "((global ulong*)(out + 14 * n))[i] += $e;",
    "mine[$e & 3] = $e;",
    "vstore4(q, i, out + 20 * n);",
    "if (i == 5) out[14 * n - 1] = $e;",
    "atomic_add(totals + $e % 4, $e);",
    "atomic_max(totals + 4, $e);",
    "atomic_inc(totals + 5);",
};

class Generator {
 public:
  explicit Generator(std::uint32_t seed) : random_(seed) {}

  std::string kernel() {
    has_barriers_ = below(3) == 0;
    budget_ = 4 + static_cast<int>(below(22));
    std::string text = std::string(prologue) + (has_barriers_ ? group_prologue : "");
    if (!has_barriers_ && below(2) == 0) text += "if (x + 3 >= w) return;\n";
    while (budget_ > 0) text += statement({0, has_barriers_, false});
    return text + epilogue;
  }

 private:
  struct Scope {
    unsigned depth;
    bool together;  ///< Whether all items of a group get here, so that there may be a barrier.
    bool may_leave_loop;
  };

  unsigned below(std::size_t end) { return random_() % end; }

  std::string one_of(const std::vector<const char*>& patterns, unsigned depth) {
    return expand(patterns[below(patterns.size())], depth);
  }

  std::string piece(char kind, unsigned depth) {
    switch (kind) {
      case 'v':
        return fmt::format("v{}", below(4));
      case 'u':
        return fmt::format("u{}", below(2));
      case 'k':
        return fmt::format("{}u", below(below(4) == 0 ? 32 : 6));
      case 'n':
        return counters_.empty() ? "p" : counters_[below(counters_.size())];
      case 'x':
        return one_of(indices, depth + 1);
      case 'c':
        return depth > 2 ? expand("$v % 2", depth) : one_of(conditions, depth + 1);
      default:
        return one_of(depth > 1 || below(3) == 0 ? leaves : expressions, depth + 1);
    }
  }

  std::string expand(std::string_view pattern, unsigned depth = 0) {
    std::string text;
    for (std::size_t at = 0; at < pattern.size(); ++at) {
      text += pattern[at] == '$' ? piece(pattern[++at], depth) : std::string(1, pattern[at]);
    }
    return text;
  }

  std::string block(Scope scope) {
    ++scope.depth;
    std::string text = "{\n";
    for (unsigned left = 1 + below(3); left > 0; --left) text += statement(scope);
    return text + "}\n";
  }

  std::string statement(const Scope& scope) {
    const unsigned kind = --budget_ <= 0 || scope.depth == 4 ? 9 + below(11) : below(20);
    if (scope.together && below(2) == 0) return group_statement(scope);
    const Scope apart{scope.depth, false, scope.may_leave_loop && !scope.together};
    if (kind < 4) {
      std::string text = expand("if ($c) ");
      text += block(apart);
      return below(2) == 0 ? text : text + "else " + block(apart);
    }
    if (kind == 4 && below(2) == 0) return below(2) == 0 ? table_walk(scope) : lives(scope);
    if (kind < 7) return loop({scope.depth, false, true}, below(2) == 0 ? "$e % 4" : "p % 3 + 1");
    if (kind == 7) return choice(apart);
    if (kind == 8) return labelled(apart);
    if (kind < 13) return jump(apart);
    return one_of(assignments, 0) + "\n";
  }

  std::string loop(const Scope& scope, const char* limit) {
    const std::string counter = fmt::format("c{}", ++names_);
    std::string text = fmt::format("for (uint {0} = 0; {0} < {1}; ++{0}) ", counter, expand(limit));
    counters_.push_back(counter);
    text += block(scope);
    counters_.pop_back();
    return text;
  }

  /// A loop from a place that several items may have looked up.
  std::string table_walk(const Scope& scope) {
    const std::string at = fmt::format("c{}", ++names_);
    std::string text = expand(
        fmt::format("for (uint {0} = in[$x] % ($k + 1), end = {0} + $e % 4; {0} < end; ++{0}) {{\n"
                    "$v += in[{0}] ^ in[in[{0} + 9] % 1024] ^ vload4({0}, in).w;\n",
                    at));
    counters_.push_back(at);
    text += block({scope.depth, false, true});
    counters_.pop_back();
    return text + "}\n";
  }

  /// A long loop of uneven length, in a short one.
  std::string lives(const Scope& scope) {
    std::string text = expand("for (uint life = 0; life < $e % 4; ++life) { $v += life;\n");
    text += expand("for (uint left = (v1 + life) % 9; left != 0; left >>= 1) {\n");
    for (unsigned line = 0; line < 30; ++line) text += expand("v1 = (v1 ^ v1 >> 7) * 5 + $v;\n");
    return text + block({scope.depth, false, true}) + "} }\n";
  }

  std::string choice(const Scope& scope) {
    std::string text = expand("switch ($e % 4) {\n");
    for (const char* label : {"case 0: ", "case 2: ", "default: "}) {
      text += label + block(scope);
      if (below(3) != 0) text += "break;\n";
    }
    return text + "}\n";
  }

  std::string labelled(const Scope& scope) {
    const std::string label = fmt::format("after{}", ++names_);
    labels_.push_back(label);
    std::string text = block(scope);
    text += block(scope);
    labels_.pop_back();
    return text + label + ":;\n";
  }

  std::string jump(const Scope& scope) {
    std::vector<std::string> jumps;
    if (scope.may_leave_loop) jumps = {"break", "break", "continue", "continue"};
    for (const std::string& label : labels_) jumps.insert(jumps.end(), 2, "goto " + label);
    if (!has_barriers_ && (!jumps.empty() || below(4) == 0))
      jumps.emplace_back("out[i] = v0 + u0; return");
    if (jumps.empty()) return one_of(assignments, 0) + "\n";
    std::string text = expand("if ($c) { ");
    if (below(2) == 0) text += one_of(assignments, 0);
    return text + jumps[below(jumps.size())] + "; }\n";
  }

  std::string group_statement(const Scope& scope) {
    // The last condition is the same for a whole group, but no compiler can tell.
    const std::vector<const char*> agreed{"same & 1", "(same + get_group_id(0)) % 3",
                                          "(same + x / get_local_size(0)) % 2"};
    const unsigned kind = budget_ <= 0 || scope.depth >= 3 ? below(3) : below(6);
    if (kind == 0 && scope.may_leave_loop) {
      return fmt::format("if ({}) break;\n", one_of(agreed, 0));
    }
    if (kind == 3) return loop({scope.depth, true, true}, "same % 3");
    if (kind == 4) return loop({scope.depth, true, true}, "2");
    if (kind == 5) {
      const std::string condition = one_of(agreed, 0);
      return "if (" + condition + ") " + block(scope);
    }
    std::string text = expand("shared[l] = $e;\n");
    if (below(2) == 0) text += expand("if ($c) shared[l] += $e;\n");
    text += "barrier(CLK_LOCAL_MEM_FENCE);\n";
    const char* tally =
        "atomic_add(shared + $e % size, 1); barrier(CLK_LOCAL_MEM_FENCE); $v += shared[l];";
    text += one_of({"$v += shared[(l + $k) % size];", "if (l + 1 < size) $v ^= shared[l + 1];",
                    "same += shared[0];", "if ($c) $v += shared[size - 1 - l];",
                    "if (2 * l < size) $v -= shared[2 * l];", tally},
                   0);
    return text + "\nbarrier(CLK_LOCAL_MEM_FENCE);\n";
  }

  std::mt19937 random_;
  bool has_barriers_ = false;
  int budget_ = 0;
  unsigned names_ = 0;
  std::vector<std::string> counters_;
  std::vector<std::string> labels_;
};

}  // namespace

std::string generate_kernel(std::uint32_t seed) {
  return Generator(seed).kernel();
}

}  // namespace surefoot::testing
