/* surefoot-sas model 1
about      A Gaussian peak of height 1
shape      curve
parameter  peak_pos  1/Ang  0.05   -inf  inf  plain  Its position
parameter  sigma     1/Ang  0.005  0     inf  plain  Its standard deviation
*/

real volume(Parameters p) { return 1; }

real intensity(real q, Parameters p) { return exp(-square((q - p.peak_pos) / p.sigma) / 2); }
