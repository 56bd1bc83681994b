"""Numbers as people write them."""

import math


def with_uncertainty(value: float, uncertainty: float) -> str:
    """The value to the place of the uncertainty's second digit."""
    digits = 6
    if 0 < uncertainty < math.inf and 0 < abs(value) < math.inf:
        digits = 2 + math.floor(math.log10(abs(value))) - math.floor(math.log10(uncertainty))
    return f"{value:.{min(max(digits, 3), 15)}g} ± {uncertainty:.2g}"
