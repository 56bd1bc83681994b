// Written by fit_special_functions.py.

// sin(2 pi r) / r, where t = r^2
real sas_sine_polynomial(real t) {
#if REAL_IS_DOUBLE
  const real a0 = 6.283185307179585 + t * -41.341702240398284;
  const real a1 = 81.60524927557977 + t * -76.70585968962867;
  const real a2 = 42.05868995395094 + t * -15.09450614073429;
  const real a3 = 3.817365633469135 + t * -0.6925067010720717;
  const real ta = t * t;
  const real b0 = a0 + ta * a1;
  const real b1 = a2 + ta * a3;
  const real tb = ta * ta;
  return b0 + tb * b1;
#else
  const real a0 = 6.283185280154407 + t * -41.34168061334652;
  const real a1 = 81.60247636892518 + t * -76.58117264427872;
  const real a2 = 39.7598270853191;
  const real ta = t * t;
  const real b0 = a0 + ta * a1;
  const real b1 = a2;
  const real tb = ta * ta;
  return b0 + tb * b1;
#endif
}

// 3 (sin x - x cos x) / x^3, where t = x^2
real sas_sphere_polynomial(real t) {
#if REAL_IS_DOUBLE
  const real a0 = 1.0 + t * -0.09999999999999991;
  const real a1 = 0.0035714285714279616 + t * -6.61375661359996e-05;
  const real a2 = 7.515632495474314e-07 + t * -5.781254323451485e-09;
  const real a3 = 3.211746789383205e-11 + t * -1.3479613930807637e-13;
  const real a4 = 4.2325106980112637e-16;
  const real ta = t * t;
  const real b0 = a0 + ta * a1;
  const real b1 = a2 + ta * a3;
  const real b2 = a4;
  const real tb = ta * ta;
  const real c0 = b0 + tb * b1;
  const real c1 = b2;
  const real tc = tb * tb;
  return c0 + tc * c1;
#else
  const real a0 = 0.999999999938924 + t * -0.09999999890037221;
  const real a1 = 0.0035714253602665757 + t * -6.613413224369949e-05;
  const real a2 = 7.498996244197074e-07 + t * -5.407746112681251e-09;
  const real ta = t * t;
  const real b0 = a0 + ta * a1;
  const real b1 = a2;
  const real tb = ta * ta;
  return b0 + tb * b1;
#endif
}

// 2 J1(x) / x, where t = x^2 / 32 - 1
real sas_disc_polynomial(real t) {
#if REAL_IS_DOUBLE
  const real a0 = -0.11628765591198215 + t * 0.16211732077179516;
  const real a1 = 0.30303330287613267 + t * -0.5191897305718332;
  const real a2 = 0.3171675286544379 + t * -0.10949163642599007;
  const real a3 = 0.024913628784519807 + t * -0.004058078987733441;
  const real a4 = 0.0004989891627392956 + t * -4.809150076063923e-05;
  const real a5 = 3.7369051783370155e-06 + t * -2.393371323446647e-07;
  const real a6 = 1.2862401521498788e-08 + t * -5.916061487542229e-10;
  const real a7 = 2.3311896961374864e-11;
  const real ta = t * t;
  const real b0 = a0 + ta * a1;
  const real b1 = a2 + ta * a3;
  const real b2 = a4 + ta * a5;
  const real b3 = a6 + ta * a7;
  const real tb = ta * ta;
  const real c0 = b0 + tb * b1;
  const real c1 = b2 + tb * b3;
  const real tc = tb * tb;
  return c0 + tc * c1;
#else
  const real a0 = -0.11628764855034955 + t * 0.16211732030145137;
  const real a1 = 0.3030329348197388 + t * -0.5191897070557877;
  const real a2 = 0.31717047204573473 + t * -0.10949182450583064;
  const real a3 = 0.024905393848023264 + t * -0.004057552664602614;
  const real a4 = 0.0005083838066782557 + t * -4.869224699148021e-05;
  const real ta = t * t;
  const real b0 = a0 + ta * a1;
  const real b1 = a2 + ta * a3;
  const real b2 = a4;
  const real tb = ta * ta;
  const real c0 = b0 + tb * b1;
  const real c1 = b2;
  const real tc = tb * tb;
  return c0 + tc * c1;
#endif
}

// M, where 2 J1(x) / x = M x^-1.5 sin(x - pi/4 + 2 pi P / x) and t = 1 / x^2
real sas_modulus_polynomial(real t) {
#if REAL_IS_DOUBLE
  const real a0 = 1.5957691216057324 + t * 0.2992067102799016;
  const real a1 = -0.3085568742801097 + t * 1.285030377892673;
  const real a2 = -12.333770918252714 + t * 207.2217695034063;
  const real a3 = -4851.938125505146 + t * 119189.27869176686;
  const real a4 = -2240559.0425211093 + t * 21393627.667677462;
  const real ta = t * t;
  const real b0 = a0 + ta * a1;
  const real b1 = a2 + ta * a3;
  const real b2 = a4;
  const real tb = ta * ta;
  const real c0 = b0 + tb * b1;
  const real c1 = b2;
  const real tc = tb * tb;
  return c0 + tc * c1;
#else
  const real a0 = 1.59576924779545 + t * 0.2990602803820209;
  const real a1 = -0.2825110998874389;
  const real ta = t * t;
  return a0 + ta * a1;
#endif
}

// P, likewise
real sas_phase_polynomial(real t) {
#if REAL_IS_DOUBLE
  const real a0 = 0.05968310365945954 + t * -0.026111357835441468;
  const real a1 = 0.0590302860182432 + t * -0.3770724711481707;
  const real a2 = 4.860995985080733 + t * -101.42264250496768;
  const real a3 = 2752.2141530149997 + t * -73761.41569211117;
  const real a4 = 1454192.9543594609 + t * -14256646.574927507;
  const real ta = t * t;
  const real b0 = a0 + ta * a1;
  const real b1 = a2 + ta * a3;
  const real b2 = a4;
  const real tb = ta * ta;
  const real c0 = b0 + tb * b1;
  const real c1 = b2;
  const real tc = tb * tb;
  return c0 + tc * c1;
#else
  const real a0 = 0.059683068802975386 + t * -0.026070814760275292;
  const real a1 = 0.05172272328103805;
  const real ta = t * t;
  return a0 + ta * a1;
#endif
}

// 2^t
real sas_exp2_polynomial(real t) {
#if REAL_IS_DOUBLE
  const real a0 = 1.0 + t * 0.69314718055995;
  const real a1 = 0.24022650695910097 + t * 0.05550410866444772;
  const real a2 = 0.009618129107606888 + t * 0.0013333558230164974;
  const real a3 = 0.0001540353044173605 + t * 1.5252657260200837e-05;
  const real a4 = 1.321544258792169e-06 + t * 1.0208690299958306e-07;
  const real a5 = 7.072585949269223e-09;
  const real ta = t * t;
  const real b0 = a0 + ta * a1;
  const real b1 = a2 + ta * a3;
  const real b2 = a4 + ta * a5;
  const real tb = ta * ta;
  const real c0 = b0 + tb * b1;
  const real c1 = b2;
  const real tc = tb * tb;
  return c0 + tc * c1;
#else
  const real a0 = 1.0 + t * 0.6931472067028326;
  const real a1 = 0.24022650922288757 + t * 0.05550327226670302;
  const real a2 = 0.009618056678524637 + t * 0.0013400428177615838;
  const real a3 = 0.0001546144469856913;
  const real ta = t * t;
  const real b0 = a0 + ta * a1;
  const real b1 = a2 + ta * a3;
  const real tb = ta * ta;
  return b0 + tb * b1;
#endif
}

// Si(x) / x, where t = x^2 / 32 - 1
real sas_si_polynomial(real t) {
#if REAL_IS_DOUBLE
  const real a0 = 0.2564176784782058 + t * -0.18001998436945268;
  const real a1 = 0.24924072494899255 + t * -0.19573194561968937;
  const real a2 = 0.08763454973783509 + t * -0.025116926289425936;
  const real a3 = 0.005009796787739083 + t * -0.0007369451544146756;
  const real a4 = 8.337731616037774e-05 + t * -7.488922616710217e-06;
  const real a5 = 5.473774552085575e-07 + t * -3.321292684703216e-08;
  const real a6 = 1.710295448701687e-09 + t * -7.47898719368222e-11;
  const real ta = t * t;
  const real b0 = a0 + ta * a1;
  const real b1 = a2 + ta * a3;
  const real b2 = a4 + ta * a5;
  const real b3 = a6;
  const real tb = ta * ta;
  const real c0 = b0 + tb * b1;
  const real c1 = b2 + tb * b3;
  const real tc = tb * tb;
  return c0 + tc * c1;
#else
  const real a0 = 0.25641767955565375 + t * -0.1800199844346869;
  const real a1 = 0.24924067107994452 + t * -0.1957319423581261;
  const real a2 = 0.08763498054988832 + t * -0.025116952375795854;
  const real a3 = 0.005008591382534855 + t * -0.0007368721505593074;
  const real a4 = 8.475270787364881e-05 + t * -7.572258767682263e-06;
  const real ta = t * t;
  const real b0 = a0 + ta * a1;
  const real b1 = a2 + ta * a3;
  const real b2 = a4;
  const real tb = ta * ta;
  const real c0 = b0 + tb * b1;
  const real c1 = b2;
  const real tc = tb * tb;
  return c0 + tc * c1;
#endif
}

// F, where Si(x) = pi/2 - F cos(x) / x - G sin(x) / x^2 and t = 1 / x^2
real sas_si_f_polynomial(real t) {
#if REAL_IS_DOUBLE
  const real a0 = 0.999999999999949 + t * -1.9999999978697087;
  const real a1 = 23.999984801638693 + t * -719.9557388742767;
  const real a2 = 40249.583249059884 + t * -3557438.0539223915;
  const real a3 = 427964413.80195695 + t * -59155680578.1951;
  const real a4 = 8067216605321.011 + t * -978598876452088.5;
  const real a5 = 9.930079315276773e+16 + t * -8.114613849904169e+18;
  const real a6 = 5.187603912578844e+20 + t * -2.5185544686352783e+22;
  const real a7 = 8.929907724536311e+23 + t * -2.174844520001042e+25;
  const real a8 = 3.246457859411717e+26 + t * -2.2366086917154405e+27;
  const real ta = t * t;
  const real b0 = a0 + ta * a1;
  const real b1 = a2 + ta * a3;
  const real b2 = a4 + ta * a5;
  const real b3 = a6 + ta * a7;
  const real b4 = a8;
  const real tb = ta * ta;
  const real c0 = b0 + tb * b1;
  const real c1 = b2 + tb * b3;
  const real c2 = b4;
  const real tc = tb * tb;
  const real d0 = c0 + tc * c1;
  const real d1 = c2;
  const real td = tc * tc;
  return d0 + td * d1;
#else
  const real a0 = 0.9999994068836335 + t * -1.9980597032677552;
  const real a1 = 22.88866263588743 + t * -462.74116356087745;
  const real a2 = 6577.566944314268;
  const real ta = t * t;
  const real b0 = a0 + ta * a1;
  const real b1 = a2;
  const real tb = ta * ta;
  return b0 + tb * b1;
#endif
}

// G, likewise
real sas_si_g_polynomial(real t) {
#if REAL_IS_DOUBLE
  const real a0 = 0.9999999999991436 + t * -5.999999964216182;
  const real a1 = 119.99974409810989 + t * -5039.2514413121935;
  const real a2 = 361680.5977267251 + t * -38687951.92395038;
  const real a3 = 5333348084.806869 + t * -804219355675.4479;
  const real a4 = 115526331623833.39 + t * -1.44558238991698e+16;
  const real a5 = 1.4953675262750876e+18 + t * -1.2373889636597375e+20;
  const real a6 = 7.97856438299471e+21 + t * -3.897269390013997e+23;
  const real a7 = 1.3880790559051135e+25 + t * -3.3922317818183584e+26;
  const real a8 = 5.077262556742404e+27 + t * -3.5053884765678395e+28;
  const real ta = t * t;
  const real b0 = a0 + ta * a1;
  const real b1 = a2 + ta * a3;
  const real b2 = a4 + ta * a5;
  const real b3 = a6 + ta * a7;
  const real b4 = a8;
  const real tb = ta * ta;
  const real c0 = b0 + tb * b1;
  const real c1 = b2 + tb * b3;
  const real c2 = b4;
  const real tc = tb * tb;
  const real d0 = c0 + tc * c1;
  const real d1 = c2;
  const real td = tc * tc;
  return d0 + td * d1;
#else
  const real a0 = 0.9999707982164985 + t * -5.938252933617042;
  const real a1 = 96.70372465260621 + t * -1412.5385414321743;
  const real ta = t * t;
  return a0 + ta * a1;
#endif
}
