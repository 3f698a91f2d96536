"""Machine code, the interpreter, four lanes at once and exported C give one answer."""

import numpy as np
from seeded import PropertyTest, seeded
from systems import Chart, System, vector

import program
from export.exported import TOLERANCE, Compiled

ROUNDING = 1e-11
DRIFT = 1e-9  # each route may take other steps


class Routes(PropertyTest):
    def chart(self, seed):
        return Chart(self.consistent(System(seed)), seed, farthest=100, moves=True)

    def assert_same_state(self, got, expected, bound, chart):
        for name in "xva":
            self.assert_same(vector(got, name), vector(expected, name), bound, name, chart.magnification)

    @seeded(20)
    def test_back_ends_agree(self, seed):
        chart = self.chart(seed)
        if len(program.backends()) < 2:
            self.skipTest("this machine cannot run our machine code")
        native, portable = (self.load(chart, "x v a", backend=backend) for backend in program.backends())
        self.assert_same_state(native.eval().values, portable.eval().values, ROUNDING, chart)
        ends = [model.simulate(chart.time / 2, step=chart.time / 50).values for model in (native, portable)]
        self.assert_same_state(*ends, ROUNDING, chart)

    @seeded(20)
    def test_a_batch_agrees_with_single_states(self, seed):
        chart = self.chart(seed)
        model = self.load(chart, "a")
        motion, now = model.simulate(chart.time, every=chart.time / 10, tol=TOLERANCE), model.start()
        pushes = np.random.default_rng(seed).normal(size=(len(motion.t), len(model.names.inputs)))
        batch = now.batch(motion.coordinates, motion.speeds, pushes, t=motion.t, result="outputs")
        for row, now.t in enumerate(motion.t):
            now.forward(motion.coordinates[row], motion.speeds[row], pushes[row])
            self.assert_same(batch[row], now.outputs, ROUNDING, f"row {row}", chart.magnification)

    @seeded(12)
    def test_a_sweep_agrees_with_single_runs(self, seed):
        chart = self.chart(seed)
        model, values = self.load(chart, "x v a"), np.linspace(0.5, 1.5, 9)
        options, bound = ({"step": chart.time / 50}, ROUNDING) if seed % 2 else ({"tol": TOLERANCE}, DRIFT)
        sweep = model.sweep(chart.time / 2, {"stiffness": values}, threads=1, **options)
        for k in (0, 5, 8):
            single = model.replace(stiffness=values[k]).simulate(chart.time / 2, **options).values
            self.assert_same_state({name: sweep[name][k] for name in model.names.outputs}, single, bound, chart)

    @seeded(1)
    def test_exported_c_agrees(self, seed):
        chart = self.chart(seed)
        model = self.load(chart, "x v a")
        compiled = Compiled(self, self.write("model.pf", self.text))
        for to, bound in ((0, ROUNDING), (chart.time, DRIFT)):
            compiled.advance(to)
            expected = model.simulate(to, tol=TOLERANCE, method="dop853") if to else model.eval()
            self.assert_same_state({n: compiled.get(n) for n in model.names.outputs}, expected.values, bound, chart)
