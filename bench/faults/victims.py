"""Real programs at small sizes. Each gives arrays, which a fault may change beyond rounding."""

import os
from collections.abc import Callable
from typing import Any

from harness.job import OPENCL, Job, NotOnOpenCL, Setting, Work, lazy

np = lazy("numpy")


def scattering(_: Setting) -> list[Any]:
    os.environ["SAS_OPENCL"] = "0:0"
    q = np.logspace(-3, -0.3, 300)
    plane = [each.ravel() for each in np.meshgrid(*[np.linspace(-0.2, 0.2, 48)] * 2)]
    curves = []
    for name, precision, points, spread in [
        ("cylinder", "double", [q], {"radius_pd": 0.1, "radius_pd_n": 12}),
        ("core_shell_sphere", "double", [q], {"thickness_pd": 0.2, "thickness_pd_n": 150}),
        ("ellipsoid", "single", plane, {"theta_pd": 10, "theta_pd_n": 15}),
    ]:
        model = lazy("sasmodels.core").load_model(name, dtype=precision, platform="ocl")
        if type(model).__name__ != "GpuModel":
            raise NotOnOpenCL
        curve = lazy("sasmodels.direct_model").call_kernel(model.make_kernel(points), spread)
        curves.append(np.log(curve).astype(precision))
    return curves


def integration(_: Setting) -> list[Any]:
    side, pixel = 512, 75e-6
    integrator = lazy("pyFAI.integrator.azimuthal").AzimuthalIntegrator(
        dist=side * pixel,
        poni1=0.45 * side * pixel,
        poni2=0.52 * side * pixel,
        detector=lazy("pyFAI.detectors").Detector(pixel, pixel, max_shape=(side, side)),
        wavelength=1e-10,
    )
    rows, columns = np.ogrid[:side, :side]
    rings = 100 + 900 * np.cos(np.hypot(rows - 230, columns - 266) / 12) ** 2
    method = ("bbox", "csr", "opencl")
    results = []
    for frame in np.random.default_rng(1).poisson(rings, (3, side, side)).astype("int32"):
        line = integrator.integrate1d(frame, 300, method=method, error_model="poisson")
        cake = integrator.integrate2d(frame, 100, 36, method=method)
        clipped = integrator.sigma_clip(
            frame, npt=100, method=("no", "csr", "opencl"), error_model="azimuthal"
        )
        if {each.method.impl_lower for each in (line, cake, clipped)} != {"opencl"}:
            raise NotOnOpenCL
        results += [line.intensity, line.sigma, cake.intensity, clipped.intensity]
    return results


def filters(setting: Setting) -> list[Any]:
    os.environ["OPENCV_OPENCL_DEVICE"] = ":ALL:0"
    os.environ["OPENCV_OPENCL_CACHE_DIR"] = str(setting.scratch)
    cv2 = lazy("cv2")
    size = (640, 480)
    turn = cv2.getRotationMatrix2D((320, 240), 10, 1.1)
    results = []
    for noise in np.random.default_rng(1).integers(0, 256, (3, 30, 40, 3), "uint8"):
        frame = cv2.UMat(cv2.resize(noise, size, interpolation=cv2.INTER_CUBIC))
        grey = cv2.equalizeHist(cv2.medianBlur(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), 5))
        slopes = (cv2.Sobel(grey, cv2.CV_32F, *order) for order in ((1, 0), (0, 1)))
        edges = cv2.GaussianBlur(cv2.magnitude(*slopes), (9, 9), 2)
        small = cv2.pyrDown(cv2.warpAffine(edges, turn, size))
        wide = cv2.multiply(small, small, dtype=cv2.CV_64F)
        sums = np.array(cv2.sumElems(small), "float32")
        results += [small.get(), cv2.sqrt(wide).get(), cv2.dft(small).get(), sums]
    if not any(setting.scratch.rglob("*.bin")):
        raise NotOnOpenCL
    return results


def dynamics(_: Setting) -> list[Any]:
    mm, app = lazy("openmm"), lazy("openmm.app")
    field = app.ForceField("tip3p.xml")
    model = app.Modeller(app.Topology(), [])
    model.addSolvent(field, boxSize=mm.Vec3(1.9, 1.9, 1.9))
    system = field.createSystem(
        model.topology, nonbondedMethod=app.PME, nonbondedCutoff=0.9, constraints=app.HBonds
    )
    platform = mm.Platform.getPlatformByName("OpenCL")
    context = mm.Context(system, mm.VerletIntegrator(0.001), platform, {"Precision": "mixed"})
    context.setPositions(model.positions)
    context.setVelocitiesToTemperature(300, 1)
    context.getIntegrator().step(8)
    state = context.getState(getForces=True, getVelocities=True, getEnergy=True)
    vectors = state.getForces(asNumpy=True), state.getVelocities(asNumpy=True)
    return [np.float32(each._value) for each in (*vectors, state.getPotentialEnergy())]


def training(_: Setting) -> list[Any]:
    os.environ["DEV"] = "CL"
    tensor = lazy("tinygrad").Tensor
    random = np.random.default_rng(1)
    x = tensor(random.normal(size=(32, 1, 16, 16)).astype("float32"))
    y = tensor(np.arange(32, dtype="int32") % 4)
    shapes = (8, 1, 5, 5), (288, 32), (32, 4)
    weights = [tensor(random.normal(0, 0.2, each).astype("float32")).realize() for each in shapes]
    losses = []
    for _step in range(3):
        hidden = (x.conv2d(weights[0]).relu().max_pool2d().flatten(1) @ weights[1]).layernorm()
        loss = (hidden.tanh() @ weights[2]).sparse_categorical_crossentropy(y)
        slopes = loss.gradient(*weights)
        loss.realize(*slopes)
        for weight, slope in zip(weights, slopes, strict=True):
            weight.assign(weight - 0.1 * slope).realize()
        losses.append(loss.numpy())
    return [np.array(losses), *(each.numpy() for each in weights)]


def job(name: str, title: str, program: Callable[[Setting], list[Any]], *needs: str) -> Job:
    def side(setting: Setting) -> Work:
        return Work(lambda: program(setting))

    return Job(name, title, {OPENCL: side}, needs=(*needs, "numpy"))


JOBS = [
    job("sasmodels", "Three models with dispersity", scattering, "sasmodels", "pyopencl"),
    job("pyfai", "Patterns, cakes and clipping of three frames", integration, "pyFAI", "pyopencl"),
    job("opencv", "Filters, sums and transforms of three frames", filters, "cv2"),
    job("openmm", "Eight steps of water with PME", dynamics, "openmm"),
    job("tinygrad", "Three steps of training", training, "tinygrad"),
]
