#pragma once

// What the whole library shares. Nothing here is contracted or reassociated: an operation is fused
// only where `multiply_add` says so.

using uchar = unsigned char;
using ushort = unsigned short;
using uint = unsigned int;
using ulong = unsigned long;

constexpr bool has_fma = SUREFOOT_FMA;

#define RARELY(condition) __builtin_expect(condition, false)

/// Each defines the built-in `name` for float and double, as an expression in T, x, y and z.
#define REAL_1(name, ...) FOR_REALS(BUILTIN_1, name, __VA_ARGS__)
#define REAL_2(name, ...) FOR_REALS(BUILTIN_2, name, __VA_ARGS__)
#define REAL_3(name, ...) FOR_REALS(BUILTIN_3, name, __VA_ARGS__)
#define FOR_REALS(define, ...) define(float, __VA_ARGS__) define(double, __VA_ARGS__)

#define BUILTIN_1(Type, name, ...) BUILTIN(Type, name(Type x), __VA_ARGS__)
#define BUILTIN_2(Type, name, ...) BUILTIN(Type, name(Type x, Type y), __VA_ARGS__)
#define BUILTIN_3(Type, name, ...) BUILTIN(Type, name(Type x, Type y, Type z), __VA_ARGS__)
#define BUILTIN(Type, declarator, ...) \
  Type declarator {                    \
    using T [[maybe_unused]] = Type;   \
    return __VA_ARGS__;                \
  }

/// Declares a function of SLEEF's, in the form whose vector variants give the very same bits.
#if SUREFOOT_FMA
#define SLEEF_NAME(name, accuracy) "Sleef_finz_" name "1_" #accuracy "purecfma"
#else
#define SLEEF_NAME(name, accuracy) "Sleef_cinz_" name "1_" #accuracy "purec"
#endif
#define SLEEF(name, accuracy, ...)                                                                \
  [[gnu::const, __VA_ARGS__]] float sleef_##name(float) __asm__(SLEEF_NAME(#name "f", accuracy)); \
  [[gnu::const, __VA_ARGS__]] double sleef_##name(double) __asm__(SLEEF_NAME(#name "d", accuracy));

template <typename T>
struct Format;

template <>
struct Format<float> {
  using Bits = uint;
  static constexpr int fraction_bits = 23;
  static constexpr int bias = 127;
  static constexpr float smallest_normal = 0x1p-126f;
};

template <>
struct Format<double> {
  using Bits = ulong;
  static constexpr int fraction_bits = 52;
  static constexpr int bias = 1023;
  static constexpr double smallest_normal = 0x1p-1022;
};

template <typename T>
using Bits = typename Format<T>::Bits;
template <typename T>
constexpr bool is_float = sizeof(T) == 4;
template <typename T>
constexpr int fraction_bits = Format<T>::fraction_bits;
template <typename T>
constexpr int bias = Format<T>::bias;
template <typename T>
constexpr T smallest_normal = Format<T>::smallest_normal;
template <typename T>
constexpr Bits<T> sign_bit = Bits<T>(1) << (8 * sizeof(T) - 1);
template <typename T>
constexpr Bits<T> fraction_mask = (Bits<T>(1) << fraction_bits<T>)-1;
template <typename T>
constexpr T infinity = __builtin_inff();
template <typename T>
constexpr T not_a_number = __builtin_nanf("");
template <typename T>
constexpr T pi = T(3.14159265358979323846);

/// From here on, every number is an integer.
template <typename T>
constexpr T first_without_fraction = T(Bits<T>(1) << fraction_bits<T>);
/// Adding this rounds a small number to an integer, and leaves that in the sum's low bits.
template <typename T>
constexpr T rounder = T(1.5) * first_without_fraction<T>;

template <typename T>
Bits<T> bits_of(T x) {
  return __builtin_bit_cast(Bits<T>, x);
}

template <typename T>
T from_bits(Bits<T> bits) {
  return __builtin_bit_cast(T, bits);
}

template <typename T>
T power_of_two(int exponent) {
  return from_bits<T>(Bits<T>(exponent + bias<T>) << fraction_bits<T>);
}

template <typename T>
T magnitude(T x) {
  return __builtin_elementwise_abs(x);
}

template <typename T>
T with_sign_of(T x, T sign) {
  return __builtin_elementwise_copysign(x, sign);
}

/// Negates `x` if the top bit of `flip` is set.
template <typename T>
T flip_sign(T x, Bits<T> flip) {
  return from_bits<T>(bits_of(x) ^ (flip & sign_bit<T>));
}

/// Unlike `?:`, this never leaves a branch, however much work the two values take.
template <typename T>
T either(bool condition, T if_true, T if_false) {
  return condition ? if_true : if_false;
}

/// These two keep a NaN in `x`, and are one instruction each.
template <typename T>
T at_most(T x, T limit) {
  return limit < x ? limit : x;
}

template <typename T>
T at_least(T x, T limit) {
  return limit > x ? limit : x;
}

inline float square_root(float x) {
  return __builtin_sqrtf(x);
}

inline double square_root(double x) {
  return __builtin_sqrt(x);
}

template <typename T>
T multiply_add(T a, T b, T c) {
  if constexpr (has_fma) return __builtin_elementwise_fma(a, b, c);
  return a * b + c;
}

template <typename T>
T every_other_term(T, T first) {
  return first;
}

template <typename T, typename... Rest>
T every_other_term(T square, T first, T, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return first;
  } else {
    return multiply_add(every_other_term(square, rest...), square, first);
  }
}

/// Takes the constant term first. A long polynomial runs as two chains, which halves its latency.
template <typename T, typename... Rest>
T polynomial(T x, T first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return first;
  } else if constexpr (sizeof...(rest) < 7) {
    return multiply_add(polynomial(x, rest...), x, first);
  } else {
    const auto split = [x](T second, auto... others) {
      const T odd = every_other_term(x * x, second, others...);
      return multiply_add(every_other_term(x * x, others...), x, odd);
    };
    return multiply_add(split(rest...), x, first);
  }
}

/// A number of about twice the precision of a double: the sum of the two.
struct Wide {
  double high, low;
};

/// Exact, provided that `large` is zero or at least as large as `small`.
inline Wide ordered_sum(double large, double small) {
  const double sum = large + small;
  return {sum, (large - sum) + small};
}

inline Wide wide_product(double a, double b) {
  const double product = a * b;
  if constexpr (has_fma) return {product, __builtin_fma(a, b, -product)};
  constexpr ulong upper_half = ~0UL << 27;
  const double a1 = from_bits<double>(bits_of(a) & upper_half), a2 = a - a1;
  const double b1 = from_bits<double>(bits_of(b) & upper_half), b2 = b - b1;
  return {product, (((a1 * b1 - product) + a1 * b2) + a2 * b1) + a2 * b2};
}

inline Wide wide_product(Wide a, double b) {
  const Wide product = wide_product(a.high, b);
  return {product.high, multiply_add(a.low, b, product.low)};
}

inline Wide wide_product(Wide a, Wide b) {
  const Wide product = wide_product(a, b.high);
  return {product.high, multiply_add(a.high, b.low, product.low)};
}
