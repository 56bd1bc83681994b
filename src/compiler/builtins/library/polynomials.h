// Written by fit_polynomials.py.
// clang-format off
#pragma once

#include "numbers.h"

// pi / 2
template <typename T> constexpr T half_pi_0 = T();
template <typename T> constexpr T half_pi_1 = T();
template <typename T> constexpr T half_pi_2 = T();
template <> inline constexpr float half_pi_0<float> = 0x1.921fb6p+0f;
template <> inline constexpr float half_pi_1<float> = -0x1.777a5cp-25f;
template <> inline constexpr float half_pi_2<float> = -0x1.ee59dap-50f;
template <> inline constexpr double half_pi_0<double> = 0x1.921fb54442d18p+0;
template <> inline constexpr double half_pi_1<double> = 0x1.1a62633145c07p-54;
template <> inline constexpr double half_pi_2<double> = -0x1.f1976b7ed8fbcp-110;

// pi / 2, for products with 20 bits
template <typename T> constexpr T short_half_pi_0 = T();
template <typename T> constexpr T short_half_pi_1 = T();
template <typename T> constexpr T short_half_pi_2 = T();
template <typename T> constexpr T short_half_pi_3 = T();
template <> inline constexpr double short_half_pi_0<double> = 0x1.921fb544p+0;
template <> inline constexpr double short_half_pi_1<double> = 0x1.0b4611a6p-34;
template <> inline constexpr double short_half_pi_2<double> = 0x1.3198a2ep-69;
template <> inline constexpr double short_half_pi_3<double> = 0x1.b839a252p-104;

// ln 2: the first piece times any exponent is exact
template <typename T> constexpr T ln_2_0 = T();
template <typename T> constexpr T ln_2_1 = T();
template <> inline constexpr float ln_2_0<float> = 0x1.62e4p-1f;
template <> inline constexpr float ln_2_1<float> = 0x1.7f7d1cp-20f;
template <> inline constexpr double ln_2_0<double> = 0x1.62e42fefa4p-1;
template <> inline constexpr double ln_2_1<double> = -0x1.8432a1b0e2634p-43;

// ln 10
template <typename T> constexpr T ln_10_0 = T();
template <typename T> constexpr T ln_10_1 = T();
template <> inline constexpr float ln_10_0<float> = 0x1.26bb1cp+1f;
template <> inline constexpr float ln_10_1<float> = -0x1.12aabap-25f;
template <> inline constexpr double ln_10_0<double> = 0x1.26bb1bbb55516p+1;
template <> inline constexpr double ln_10_1<double> = -0x1.f48ad494ea3e9p-53;

// 1 / ln 2
template <typename T> constexpr T log2_e_0 = T();
template <typename T> constexpr T log2_e_1 = T();
template <> inline constexpr float log2_e_0<float> = 0x1.715476p+0f;
template <> inline constexpr float log2_e_1<float> = 0x1.4ae0cp-26f;
template <> inline constexpr double log2_e_0<double> = 0x1.71547652b82fep+0;
template <> inline constexpr double log2_e_1<double> = 0x1.777d0ffda0d24p-56;

// 1 / ln 10
template <typename T> constexpr T log10_e_0 = T();
template <typename T> constexpr T log10_e_1 = T();
template <> inline constexpr float log10_e_0<float> = 0x1.bcb7b2p-2f;
template <> inline constexpr float log10_e_1<float> = -0x1.5b235ep-27f;
template <> inline constexpr double log10_e_0<double> = 0x1.bcb7b1526e50ep-2;
template <> inline constexpr double log10_e_1<double> = 0x1.95355baaafad3p-57;

// 2 / 3
template <typename T> constexpr T two_thirds_0 = T();
template <typename T> constexpr T two_thirds_1 = T();
template <> inline constexpr double two_thirds_0<double> = 0x1.5555555555555p-1;
template <> inline constexpr double two_thirds_1<double> = 0x1.5555555555555p-55;

/// sin r = r + r^3 P(x) with x = r^2, within 2^-27.8 for x in [0, 0.63].
inline float sin_tail(float x) {
  return polynomial(x, -0x1.555544p-3f, 0x1.1106c6p-7f, -0x1.991c28p-13f);
}

/// sin r = r + r^3 P(x) with x = r^2, within 2^-57.7 for x in [0, 0.63].
inline double sin_tail(double x) {
  return polynomial(x, -0x1.5555555555547p-3, 0x1.111111110f565p-7, -0x1.a01a019baaedap-13,
      0x1.71de351c3ad63p-19, -0x1.ae5e1d1f057c9p-26, 0x1.5d7d75da2b61cp-33);
}

/// cos r = 1 + x P(x) with x = r^2, within 2^-32.7 for x in [0, 0.63].
inline float cos_tail(float x) {
  return polynomial(x, -0x1p-1f, 0x1.55554ap-5f, -0x1.6c0c12p-10f, 0x1.99dd76p-16f);
}

/// cos r = 1 + x P(x) with x = r^2, within 2^-63.7 for x in [0, 0.63].
inline double cos_tail(double x) {
  return polynomial(x, -0x1p-1, 0x1.5555555555549p-5, -0x1.6c16c16c14bcfp-10, 0x1.a01a019c24ec6p-16,
      -0x1.27e4f7a4eba56p-22, 0x1.1ee9a7a6b809fp-29, -0x1.8f8b72eea73f4p-37);
}

/// asin r = r + r^3 P(x) with x = r^2, within 2^-27.6 for x in [0, 0.25].
inline float asin_tail(float x) {
  return polynomial(x, 0x1.5555c8p-3f, 0x1.330204p-4f, 0x1.747bb8p-5f, 0x1.8c3e5p-6f,
      0x1.595c6p-5f);
}

/// asin r = r + r^3 P(x) with x = r^2, within 2^-55.9 for x in [0, 0.25].
inline double asin_tail(double x) {
  return polynomial(x, 0x1.555555555539p-3, 0x1.333333336e837p-4, 0x1.6db6db4277cb5p-5,
      0x1.f1c72c3a00461p-6, 0x1.6e89f423c1b51p-6, 0x1.1c6be381332f5p-6, 0x1.c6fd9a06de021p-7,
      0x1.8ec4118cc6653p-7, 0x1.abc586a89d0cbp-8, 0x1.3ffbad65bb2edp-6, -0x1.09de8ec34b573p-6,
      0x1.0571735b21899p-5);
}

/// atan r = r + r^3 P(x) with x = r^2, within 2^-25.8 for x in [0, 1].
inline float atan_tail(float x) {
  return polynomial(x, -0x1.5554dcp-2f, 0x1.9978ecp-3f, -0x1.230a9cp-3f, 0x1.b4df4p-4f,
      -0x1.3552c4p-4f, 0x1.61f4e6p-5f, -0x1.0c2182p-6f, 0x1.7ebde6p-9f);
}

/// atan r = r + r^3 P(x) with x = r^2, within 2^-55.5 for x in [0, 1].
inline double atan_tail(double x) {
  return polynomial(x, -0x1.5555555555526p-2, 0x1.99999999955b4p-3, -0x1.249249237f54dp-3,
      0x1.c71c717fcf135p-4, -0x1.745d11ae8b2dcp-4, 0x1.3b13669e0d994p-4, -0x1.110e516d4939ep-4,
      0x1.e1bbac3d9f236p-5, -0x1.ae5e9b80d1f13p-5, 0x1.82dba05bee1e5p-5, -0x1.59a6d0c6a713dp-5,
      0x1.2c35eb670c513p-5, -0x1.ea189e8fd752ap-6, 0x1.686b8a42efc49p-6, -0x1.c7fb51d5e7e5dp-7,
      0x1.d87002cccf80dp-8, -0x1.7b188d7e52c36p-9, 0x1.b56b35ef12beap-11, -0x1.40a79bf6aacdep-13,
      0x1.be937c1d60ddbp-17);
}

/// e^x - 1 = x + x^2 P(x), within 2^-25.8 for x in [-0.3467, 0.3467].
inline float exp_tail(float x) {
  return polynomial(x, 0x1.fffffep-2f, 0x1.5554bp-3f, 0x1.555674p-5f, 0x1.12279cp-7f,
      0x1.6bec12p-10f);
}

/// e^x - 1 = x + x^2 P(x), within 2^-54.7 for x in [-0.3467, 0.3467].
inline double exp_tail(double x) {
  return polynomial(x, 0x1.0000000000005p-1, 0x1.5555555555539p-3, 0x1.555555555229cp-5,
      0x1.1111111118fcdp-7, 0x1.6c16c17ee321ap-10, 0x1.a01a017510997p-13, 0x1.a019a757720a1p-16,
      0x1.71de87fcc9f2fp-19, 0x1.28a1f8eaf4227p-22, 0x1.ae6bda880a018p-26);
}

/// e^x - 1 = x + x^2 P(x), within 2^-32.0 for x in [-0.3467, 0.3467].
inline double rough_exp_tail(double x) {
  return polynomial(x, 0x1.00000025fefe5p-1, 0x1.555554ef76d21p-3, 0x1.5554b102d84d6p-5,
      0x1.1111897210896p-7, 0x1.6d7225e8c60ebp-10, 0x1.a032dbdcc7894p-13);
}

/// ln(1 + x) = x + x^2 P(x), within 2^-27.5 for x in [-0.293, 0.4143].
inline float log_tail(float x) {
  return polynomial(x, -0x1.fffff8p-2f, 0x1.55555p-2f, -0x1.000428p-2f, 0x1.99a402p-3f,
      -0x1.5427p-3f, 0x1.227008p-3f, -0x1.0f398p-3f, 0x1.08541ep-3f, -0x1.38432ep-4f);
}

/// atanh r = r + r^3 P(x) with x = r^2, within 2^-59.5 for x in [0, 0.02944].
inline double atanh_tail(double x) {
  return polynomial(x, 0x1.5555555555592p-2, 0x1.999999997ff4dp-3, 0x1.24924941dd39dp-3,
      0x1.c71c521818a1bp-4, 0x1.74663c1e52f87p-4, 0x1.39a1fdb93d9d1p-4, 0x1.2f02eb3a644ep-4);
}

/// atanh r = r + r^3 P(x) with x = r^2, within 2^-37.6 for x in [0, 0.02944].
inline double rough_atanh_tail(double x) {
  return polynomial(x, 0x1.555554fddb663p-2, 0x1.999a7a28dbff2p-3, 0x1.2438ed62c18bep-3,
      0x1.e2f376fee1346p-4);
}

/// 2 atanh r = 2r + 2r^3/3 + r^5 P(x) with x = r^2, within 2^-66.3 for x in [0, 0.02944].
inline double fine_atanh_tail(double x) {
  return polynomial(x, 0x1.9999999999b2fp-2, 0x1.2492492457f31p-2, 0x1.c71c722d3f771p-3,
      0x1.745ce9f0011dp-3, 0x1.3b1ee9e18612fp-3, 0x1.0f80196c150cfp-3, 0x1.0e4106b7d1f17p-3);
}
