// For against_sasmodels.py: Si(x) by Simpson's rule, in place of sasmodels' short series.
double sas_Si(double x) {
  const int steps = 200 + 2 * (int)(20 * x);
  const double width = x / steps;
  double sum = 1;
  for (int i = 1; i <= steps; ++i)
    sum += (i == steps ? 1 : i % 2 ? 4 : 2) * sin(i * width) / (i * width);
  return sum * width / 3;
}
