"""The laws of ideal constraints, on random systems in random units and coordinates."""

import numpy as np
from seeded import PropertyTest, seeded
from systems import WORKLESS, Chart, System, vector

ROUNDING = 1e-11
TOLERANCE = 1e-12  # of a run's steps
DRIFT = 1e-9


def pushed(now, push):
    """Any further load gives another admissible acceleration, and each such acceleration comes from some load."""
    now.inputs = push
    return now.eval().values, now.accelerations


class Laws(PropertyTest):
    @seeded(40)
    def test_any_other_admissible_acceleration_has_a_larger_gauss_function(self, seed):
        """The function and the constraints' rates are outputs, written from the bodies' poses without M, F, A or b."""
        system = self.consistent(System(seed))
        chart = Chart(system, seed)
        now = self.load(chart, "gauss residual").start()
        least = pushed(now, system.loads)[0]["gauss"]
        for push in np.random.default_rng(seed).normal(size=(3, len(system.loads))):
            ahead, behind = pushed(now, push)[0], pushed(now, -push)[0]
            self.assert_small(vector(ahead, "residual"), ROUNDING, "the constraints' rates", chart.magnification)
            self.assertGreater(min(ahead["gauss"], behind["gauss"]), least)
            self.assert_same(ahead["gauss"], behind["gauss"], ROUNDING, "the two sides", chart.magnification)

    @seeded(40)
    def test_reactions_do_no_virtual_work(self, seed):
        """The difference of two admissible accelerations is a virtual displacement."""
        system = self.consistent(System(seed))
        chart = Chart(system, seed)
        now = self.load(chart).start()
        reactions, accelerations = now.reactions, now.accelerations
        for push in np.random.default_rng(seed).normal(size=(3, len(system.loads))):
            work = reactions @ (pushed(now, push)[1] - accelerations) * chart.time**4 / chart.mass / chart.length**2
            self.assert_small(work, ROUNDING, "the virtual work", chart.magnification)

    @seeded(30)
    def test_fixed_homogeneous_constraints_do_no_work_and_keep_the_energy(self, seed):
        system = self.consistent(System(seed, WORKLESS, timed=False, damped=False))
        chart = Chart(system, seed, farthest=100)
        chart.by_angles = [False] * system.attitude_count  # a long motion may come to their pole
        model = self.load(chart, "energy")
        motion = model.simulate(3 * chart.time, every=chart.time / 2, tol=TOLERANCE, extra="reactions")
        power = sum(motion[f"reaction.{name.rstrip(chr(39))}"] * motion[name] for name in model.names.speeds)
        self.assert_small(power * chart.time**3 / chart.mass / chart.length**2, DRIFT, "the power", chart.magnification)
        self.assert_small(motion["energy"] - motion["energy"][0], DRIFT, "the energy", chart.magnification)

    @seeded(20)
    def test_inner_forces_and_constraints_keep_both_momenta(self, seed):
        system = self.consistent(System(seed, floats=True))
        chart = Chart(system, seed, farthest=100, moves=True)
        motion = self.load(chart, "momentum spin").simulate(chart.time, every=chart.time / 4, tol=TOLERANCE)
        for name in ("momentum", "spin"):
            rows = vector(motion.columns, name).T
            self.assert_same(rows[1:], [rows[0]] * 4, DRIFT, name, chart.magnification)
