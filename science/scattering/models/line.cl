/* surefoot-sas model 1
about      A straight line in q
shape      curve
parameter  intercept  1/cm    1  -inf  inf  plain  Its value at q = 0
parameter  slope      Ang/cm  1  -inf  inf  plain  Its slope
*/

real volume(Parameters p) { return 1; }

real intensity(real q, Parameters p) { return p.intercept + p.slope * q; }
