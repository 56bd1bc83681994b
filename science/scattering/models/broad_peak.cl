/* surefoot-sas model 1
about      A power law and a broad peak
shape      curve
parameter  porod_scale         -      1e-5  -inf  inf  plain  The power law's factor
parameter  porod_exp           -      3     -inf  inf  plain  Its exponent
parameter  peak_scale          -      10    -inf  inf  plain  The peak's height
parameter  correlation_length  Ang    50    -inf  inf  plain  The inverse of its half width
parameter  peak_pos            1/Ang  0.1   -inf  inf  plain  Its position
parameter  width_exp           -      2     -inf  inf  plain  The exponent of its flanks
parameter  shape_exp           -      1     -inf  inf  plain  The power to which the whole curve is raised
*/

real volume(Parameters p) { return 1; }

real intensity(real q, Parameters p) {
  const real flank = pow(fabs(q - p.peak_pos) * p.correlation_length, p.width_exp);
  return pow(p.porod_scale * pow(q, -p.porod_exp) + p.peak_scale / (1 + flank), p.shape_exp);
}
