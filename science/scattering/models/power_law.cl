/* surefoot-sas model 1
about      A power of q
shape      curve
parameter  power  -  4  -inf  inf  plain  The exponent, without its minus sign
*/

real volume(Parameters p) { return 1; }

real intensity(real q, Parameters p) { return pow(q, -p.power); }
