/* surefoot-sas model 1
about      Spinodal decomposition (Furukawa)
shape      curve
parameter  gamma  -      3    -inf  inf  plain  3 or 4 off the critical mixture, 6 at it
parameter  q_0    1/Ang  0.1  -inf  inf  plain  The peak's position
*/

real volume(Parameters p) { return 1; }

real intensity(real q, Parameters p) {
  const real x = q / p.q_0;
  return (2 + p.gamma) * square(x) / (p.gamma + 2 * pow(x, 2 + p.gamma));
}
