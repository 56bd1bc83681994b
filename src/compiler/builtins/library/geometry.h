#pragma once

#include "numbers.h"

/// A point of one to four dimensions, taken apart so that no vector arithmetic is left to split.
template <typename T, int N>
struct Point {
  template <typename Function>
  Point map(Function function) const {
    Point result;
#pragma unroll
    for (int i = 0; i < N; ++i) result.at[i] = function(at[i]);
    return result;
  }

  Point operator*(T factor) const {
    return map([factor](T x) { return x * factor; });
  }

  T dot(Point other) const {
    T sum = at[0] * other.at[0];
#pragma unroll
    for (int i = 1; i < N; ++i) sum = multiply_add(at[i], other.at[i], sum);
    return sum;
  }

  T square() const { return dot(*this); }

  T at[N];
};

template <typename T, int N>
using Vector = T __attribute__((ext_vector_type(N)));

template <typename T, int N, typename V>
Point<T, N> point_of(V vector) {
  Point<T, N> point;
  if constexpr (N == 1) {
    point.at[0] = vector;
  } else {
#pragma unroll
    for (int i = 0; i < N; ++i) point.at[i] = vector[i];
  }
  return point;
}

template <typename V, typename T, int N>
V vector_of(Point<T, N> point) {
  V vector = point.at[0];
  if constexpr (N > 1) {
#pragma unroll
    for (int i = 1; i < N; ++i) vector[i] = point.at[i];
  }
  return vector;
}

/// Whether a sum of squares has neither overflowed nor lost bits by underflow.
template <typename T>
bool is_sound(T square) {
  return (square >= smallest_normal<T> * first_without_fraction<T>) && (square < infinity<T>);
}

/// Scales a point whose square is not sound into one whose square is.
template <typename T>
T rescue_factor(T square) {
  constexpr T large = is_float<T> ? 0x1p100 : 0x1p600;
  return square < 1 ? large : 1 / large;
}

template <typename T, int N>
T length_of(Point<T, N> point) {
  if constexpr (N == 1) return magnitude(point.at[0]);
  T square = point.square(), unscale = 1;
  if (RARELY(!is_sound(square))) {
    const T factor = rescue_factor(square);
    unscale = square < 1 ? rescue_factor(T(1)) : rescue_factor(T(0));
    square = (point * factor).square();
  }
  return square_root(square) * unscale;
}

template <typename T, int N>
Point<T, N> unit_of(Point<T, N> point) {
  T square = point.square();
  if (RARELY(!is_sound(square))) {
    // A long vector stays longer than 1, or its small components would underflow.
    constexpr T gentle = is_float<T> ? 0x1p-64 : 0x1p-512;
    const bool gently = square >= 1 && (point * gentle).square() < infinity<T>;
    point = point * (gently ? gentle : rescue_factor(square));
    const bool infinite = point.square() == infinity<T>;
    point = point.map([infinite](T x) {
      return infinite ? with_sign_of(magnitude(x) == infinity<T> ? T(1) : T(0), x) : x;
    });
    square = point.square() == 0 ? T(1) : point.square();
  }
  return point * (1 / square_root(square));
}

template <typename T, int N>
Point<T, N> fast_unit_of(Point<T, N> point) {
  const T square = point.square();
  return point * (square == 0 ? T(1) : 1 / square_root(square));
}

#define GEOMETRY(T, N, ...)                                    \
  T dot(__VA_ARGS__ a, __VA_ARGS__ b) {                        \
    return point_of<T, N>(a).dot(point_of<T, N>(b));           \
  }                                                            \
  T length(__VA_ARGS__ a) {                                    \
    return length_of(point_of<T, N>(a));                       \
  }                                                            \
  T distance(__VA_ARGS__ a, __VA_ARGS__ b) {                   \
    return length(a - b);                                      \
  }                                                            \
  __VA_ARGS__ normalize(__VA_ARGS__ a) {                       \
    return vector_of<__VA_ARGS__>(unit_of(point_of<T, N>(a))); \
  }

#define FAST_GEOMETRY(T, N, ...)                                    \
  T fast_length(__VA_ARGS__ a) {                                    \
    return square_root(dot(a, a));                                  \
  }                                                                 \
  T fast_distance(__VA_ARGS__ a, __VA_ARGS__ b) {                   \
    return fast_length(a - b);                                      \
  }                                                                 \
  __VA_ARGS__ fast_normalize(__VA_ARGS__ a) {                       \
    return vector_of<__VA_ARGS__>(fast_unit_of(point_of<T, N>(a))); \
  }

#define FOR_DIMENSIONS(T, define) \
  define(T, 1, T) define(T, 2, Vector<T, 2>) define(T, 3, Vector<T, 3>) define(T, 4, Vector<T, 4>)

FOR_REALS(FOR_DIMENSIONS, GEOMETRY)
FOR_DIMENSIONS(float, FAST_GEOMETRY)

/// Not fused, so that parallel vectors give exactly zero.
template <typename V>
V cross_product(V a, V b) {
  V product = 0;
  product.x = a.y * b.z - a.z * b.y;
  product.y = a.z * b.x - a.x * b.z;
  product.z = a.x * b.y - a.y * b.x;
  return product;
}

#define CROSS(T, N)                                    \
  Vector<T, N> cross(Vector<T, N> a, Vector<T, N> b) { \
    return cross_product(a, b);                        \
  }
FOR_REALS(CROSS, 3)
FOR_REALS(CROSS, 4)
