/* surefoot-sas model 1
about      Two power laws that meet
shape      curve
parameter  coefficent_1  -      1     -inf  inf  plain  The first one's factor
parameter  crossover     1/Ang  0.04  0     inf  plain  Where they meet
parameter  power_1       -      1     0     inf  plain  The exponent below that
parameter  power_2       -      4     0     inf  plain  The exponent above it
*/

real volume(Parameters p) { return 1; }

real intensity(real q, Parameters p) {
  return p.coefficent_1 * (q <= p.crossover
                               ? pow(q, -p.power_1)
                               : pow(p.crossover, -p.power_1) * pow(p.crossover / q, p.power_2));
}
