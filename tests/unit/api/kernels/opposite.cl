// Text that C++ must not misread: "quotes", a \ backslash, a ??/ trigraph, and Ångström.
static real opposite(real x) {
  return -x;
}
