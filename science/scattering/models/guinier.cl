/* surefoot-sas model 1
about      Guinier's law
shape      curve
parameter  rg  Ang  60  -inf  inf  plain  The radius of gyration. A negative one makes the curve rise
*/

real volume(Parameters p) { return 1; }

real intensity(real q, Parameters p) { return exp(-copysign(square(q * p.rg), p.rg) / 3); }
