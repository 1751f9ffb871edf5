"""openmm_water.py STEPS: a small water box on OpenMM's OpenCL platform. Prints energy and time per step."""

import sys
import time

import openmm
from openmm import app, unit


def main(steps: int) -> None:
    field = app.ForceField("tip3p.xml")
    box = app.Modeller(app.Topology(), [])
    box.addSolvent(field, boxSize=openmm.Vec3(2.1, 2.1, 2.1))
    system = field.createSystem(
        box.topology, nonbondedMethod=app.CutoffPeriodic, nonbondedCutoff=0.9 * unit.nanometer, constraints=app.HBonds
    )
    integrator = openmm.VerletIntegrator(0.001)
    context = openmm.Context(system, integrator, openmm.Platform.getPlatformByName("OpenCL"))
    context.setPositions(box.positions)
    integrator.step(10)
    context.getState(getEnergy=True)

    start = time.perf_counter()
    integrator.step(steps)
    energy = context.getState(getEnergy=True).getPotentialEnergy()
    print(energy, "us/step", (time.perf_counter() - start) / steps * 1e6)


if __name__ == "__main__":
    main(int(sys.argv[1]))
