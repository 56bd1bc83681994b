"""Small-angle scattering: sasmodels' models on any device, and fits to measurements.

Lengths are in Å, q in 1/Å, scattering length densities in 1e-6/Å², angles in degrees and
intensities in 1/cm.

>>> curve = evaluate("sphere", np.geomspace(1e-3, 0.3, 100), radius=60, radius_pd=0.1)
>>> result = fit("sphere", "run.xml", free=["scale", "radius"], radius=55)
>>> result.values["radius"], result.uncertainties["radius"]
"""

from ._data import Data, read_data, read_data_sets
from ._fitting import fit, fit_series, fit_together
from ._model import Model, Parameter, evaluate, models
from ._results import Curve, FitResult, JointFitResult, Minimum
from ._series import SeriesResult

__all__ = [
    "Curve",
    "Data",
    "FitResult",
    "JointFitResult",
    "Minimum",
    "Model",
    "Parameter",
    "SeriesResult",
    "evaluate",
    "fit",
    "fit_series",
    "fit_together",
    "models",
    "read_data",
    "read_data_sets",
]
