"""OpenMM: a box of water at constant energy, with PME, in mixed precision.

At the end the forces must be those of OpenMM's CPU platform, and the energy must never have moved.
"""

from functools import partial
from typing import Any

from harness.job import OPENCL, Job, Setting, Work, lazy, require

np, mm, app = lazy("numpy"), lazy("openmm"), lazy("openmm.app")

SMALLEST_BOX = 1.9  # Twice the cutoff, in nm, and a little more.
SETTLING_STEPS = 10  # Molecules that clash at the box's faces add energy as they part.
FORCE_TOLERANCE = 2e-3  # Of the norm of all forces.
ENERGY_TOLERANCE = 0.01  # Of the kinetic energy.


def forces(context: Any) -> Any:
    return context.getState(getForces=True).getForces(asNumpy=True)._value


def energies(context: Any) -> tuple[float, float]:
    """Total and kinetic, in kJ/mol."""
    state = context.getState(getEnergy=True)
    kinetic = state.getKineticEnergy()._value
    return kinetic + state.getPotentialEnergy()._value, kinetic


def water(box: float, steps: int, setting: Setting) -> Work:
    side = max(SMALLEST_BOX, box * setting.scale ** (1 / 3))
    steps = min(steps, setting.scaled(steps, least=2))
    field = app.ForceField("tip3p.xml")
    model = app.Modeller(app.Topology(), [])
    model.addSolvent(field, boxSize=mm.Vec3(side, side, side))
    system = field.createSystem(
        model.topology, nonbondedMethod=app.PME, nonbondedCutoff=0.9, constraints=app.HBonds
    )

    def start(platform: str, positions: Any, **properties: str) -> Any:
        chosen = mm.Platform.getPlatformByName(platform)
        context = mm.Context(system, mm.VerletIntegrator(0.001), chosen, properties)
        context.setPositions(positions)
        return context

    context = start("OpenCL", model.positions, Precision="mixed")
    context.applyConstraints(1e-6)
    context.setVelocitiesToTemperature(300, 1)
    context.getIntegrator().step(SETTLING_STEPS)
    history = []

    def step() -> None:
        context.getIntegrator().step(steps)
        history.append(energies(context))

    def check() -> None:
        positions = context.getState(getPositions=True).getPositions(asNumpy=True)
        wanted = forces(start("CPU", positions))
        error = np.linalg.norm(forces(context) - wanted) / np.linalg.norm(wanted)
        require(error < FORCE_TOLERANCE, f"the forces are off by {error:.2g} of their norm")
        totals, kinetic = np.transpose(history)
        drift = np.ptp(totals) / kinetic.mean()
        require(drift < ENERGY_TOLERANCE, f"the energy moved by {drift:.2g} of the kinetic energy")

    return Work(step, check, units=steps)


def job(name: str, box: float, steps: int, optional: bool) -> Job:
    title = f"an OpenMM step, {box:g} nm of water"
    side = partial(water, box, steps)
    return Job(name, title, {OPENCL: side}, needs=("openmm", "numpy"), optional=optional)


JOBS = [job("openmm", 2.2, 10, optional=False), job("openmm-6nm", 6, 100, optional=True)]
