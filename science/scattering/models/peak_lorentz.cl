/* surefoot-sas model 1
about      A Lorentzian peak of height 1
shape      curve
parameter  peak_pos   1/Ang  0.05   -inf  inf  plain  Its position
parameter  peak_hwhm  1/Ang  0.005  -inf  inf  plain  Its half width at half height
*/

real volume(Parameters p) { return 1; }

real intensity(real q, Parameters p) { return 1 / (1 + square((q - p.peak_pos) / p.peak_hwhm)); }
