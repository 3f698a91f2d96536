"""pfaff sweep: its runs, statistics and files. Expected values are closed forms, single runs of simulate, or Python's
statistics module on the rows."""

import csv
import io
import math
import statistics
from itertools import pairwise

from program import ROOT, ProgramTest, backends

OSCILLATOR = """
param w = 1, m = 1
coord x
kinetic m*x'^2/2
potential m*w^2*x^2/2
init x = 1
output error = x - cos(w*t)
"""

# Between them: redundant rows, attitudes, events, switches, signals, friction, changes of plan, and stiffness.
TOP = """
param spin = 5
attitude R
body top(mass = 1, inertia = diag(1, 2, 2.5), center = [0, 0, 0], rotation = R)
init R.wx = 0.3, R.wy = spin, R.wz = 0.1
"""
DRIVEN = """
param w = 2, gain = 1
coord x
state held
input push = sin(w*t)
kinetic x'^2/2
force x = push - held - 0.1*abs(x)
rate held = 0
every 0.37: held = gain*x
"""
TETHER = """
param v = 1
coord x, y
kinetic (x'^2 + y'^2)/2
potential 9.81*y
constraint string: x^2 + y^2 = 1
disable string
when x^2 + y^2 > 1: enable string
init x = 0, y = 0, x' = v, y' = 0
"""
SLIDER = """
param spin = 3
coord crank, rod, x
kinetic (2*crank'^2 + rod'^2 + x'^2)/2
constraint loop: [cos(crank) + cos(rod) - x, sin(crank) + sin(rod)] = 0
init crank = 0.4, crank' = spin
guess rod = -0.4, x = 1.8
"""
STIFF = """
param k = 1e4
coord x
kinetic x'^2/2
force x = -k*(x' + x - cos(t))
"""
VARIED = {
    "rolling_disc.pf": "lean=0.1:0.4:7",
    "bouncing_ball.pf": "e=0.3:0.9:7",
    "sliding_bead.pf": "mu=0:0.3:7",
    "sleigh.pf": "m=1:3:7",
    TOP: "spin=1:5:7",
    DRIVEN: "w=1:4:7",
    TETHER: "v=0.5:3:7",
    SLIDER: "spin=2:5:7",
    STIFF: "k=1,10,100,1e3,1e4,3e4,1e5",
}


class SweepTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.model = self.write("oscillator.pf", OSCILLATOR)

    def sweep(self, *words):
        return self.answer("sweep", self.model, "--to", 2, *words)

    def settings(self, *words):
        return [run["set"] for run in self.sweep(*words)["runs"]]

    def varied_models(self):
        for number, (model, vary) in enumerate(VARIED.items()):
            path = ROOT / "examples" / model if model.endswith(".pf") else self.write(f"{number}.pf", model)
            yield path, vary

    def assert_as_simulate(self, path, vary, options, tolerance):
        for run in self.answer("sweep", path, "--vary", vary, *options)["runs"]:
            ((name, value),) = run["set"].items()
            alone = self.answer("simulate", path, "--set", f"{name}={value!r}", *options)["values"]
            self.assertEqual(list(run["values"]), list(alone))
            state = [key for key in alone if not key.endswith("''")]
            self.assert_close([run["values"][key] for key in state], [alone[key] for key in state], tolerance)

    def test_rows_agree_with_single_runs(self):
        for path, vary in self.varied_models():
            self.assert_as_simulate(path, vary, ["--to", 3, "--tol", 1e-11], 1e-7)

    def test_rows_agree_with_single_runs_of_fixed_steps(self):
        for path, vary in self.varied_models():
            if not vary.startswith("k="):
                self.assert_as_simulate(path, vary, ["--to", 0.8, "--step", 0.003], 1e-9)

    def test_rows_are_the_same_bits_for_any_threads_and_back_end(self):
        for path, vary in self.varied_models():
            for method in (["--tol", 1e-8], ["--step", 0.01]):
                ways = [["--threads", n] for n in (1, 2, 3, 7)] + [["--backend", backends()[-1]]]
                texts = {
                    self.succeed("sweep", path, "--to", 3, "--vary", vary, *method, "-o", "-", *way).stdout
                    for way in ways
                }
                self.assertEqual(len(texts), 1, (path, method))

    def test_a_narrow_pulse_and_a_step_in_the_potential_act_in_every_lane(self):
        """The pulse gives the speed sqrt(pi), and the step takes 1 of the energy."""
        text = "param at = 50\ncoord x\nkinetic x'^2/2\nforce x = 100*exp(-1e4*(t - at)^2)\n"
        for step, speed in (("", math.sqrt(math.pi)), ("potential if(x > 9, 1, 0)\n", math.sqrt(math.pi - 2))):
            words = ("sweep", self.write("pulse.pf", text + step), "--to", 100, "--vary", "at=5:90:13", "--threads")
            runs = self.answer(*words, 1)["runs"]
            self.assert_close([run["values"]["x'"] for run in runs], [speed] * 13, 1e-8)
            self.assertEqual(self.answer(*words, 5)["runs"], runs)

    def test_a_row_that_comes_alive_within_a_fixed_step_acts_at_once(self):
        """y' = t until then."""
        text = "param at = 1\ncoord y\nkinetic y'^2/2\nforce y = 1\nconstraint max(0, t - at)*y'' = 0\n"
        runs = self.answer("sweep", self.write("m.pf", text), "--to", 2, "--step", 0.13, "--vary", "at=0.5:1.5:9")[
            "runs"
        ]
        self.assert_close([run["values"]["y'"] for run in runs], [0.5 + k / 8 for k in range(9)], 1e-8)

    def test_a_row_does_not_depend_on_its_neighbours(self):
        """Plans are made at the middle run, so that one is the same in both."""
        path = self.write("tether.pf", TETHER)
        rows = [
            self.answer("sweep", path, "--to", 3, "--threads", 1, "--vary", f"v={values}")["runs"]
            for values in ("1.7,0,3,1,2.2,0.4,9", "0.2,5,0.1,1,4,4,1.7")
        ]
        self.assertEqual(rows[0][0], rows[1][-1])

    def test_a_grid_has_its_last_axis_changing_fastest(self):
        runs = self.sweep("--vary", "w=1:2:3", "--vary", "x'=0,pi", "--tol", 1e-12)["runs"]
        grid = [(w, v) for w in (1, 1.5, 2) for v in (0, math.pi)]
        self.assertEqual([run["set"] for run in runs], [{"w": w, "x'": v} for w, v in grid])
        self.assert_close(
            [run["values"]["x"] for run in runs], [math.cos(2 * w) + v / w * math.sin(2 * w) for w, v in grid], 1e-10
        )

    def test_even_values_are_the_decimals_that_were_meant(self):
        self.assertEqual([each["w"] for each in self.settings("--vary", "w=0:1:11")], [i / 10 for i in range(11)])
        self.assertEqual(self.settings("--vary", "w=3:5:1"), [{"w": 3}])

    def test_parameters_that_follow_a_varied_one_change_with_it(self):
        for run in self.sweep("--set", "m=w^2", "--vary", "w=1:3:5", "--extra", "m")["runs"]:
            self.assertEqual(run["values"]["m"], run["set"]["w"] ** 2)

    def test_draws_have_their_distributions(self):
        """Within four standard errors."""
        count = 20000
        drawn = self.settings("--vary", "w=uniform(1,3)", "--vary", "x=normal(5,2)", "--samples", count)
        w, x = [each["w"] for each in drawn], [each["x"] for each in drawn]
        error = 4 / math.sqrt(count)
        self.assertTrue(1 <= min(w) < 1.01 and 2.99 < max(w) < 3)
        self.assertAlmostEqual(statistics.fmean(w), 2, delta=error / math.sqrt(3))
        self.assertAlmostEqual(statistics.fmean(x), 5, delta=2 * error)
        self.assertAlmostEqual(statistics.stdev(x), 2, delta=2 * error / math.sqrt(2))
        self.assertAlmostEqual(sum(each < 3 for each in x) / count, statistics.NormalDist().cdf(-1), delta=0.37 * error)
        self.assertAlmostEqual(statistics.correlation(w, x), 0, delta=error)
        self.assertAlmostEqual(statistics.correlation(w[1:], w[:-1]), 0, delta=error)

    def test_a_draw_depends_on_the_seed_the_name_and_the_run_alone(self):
        def draws(*words):
            return [each["w"] for each in self.settings(*words, "--vary", "w=uniform(1,3)")]

        first = draws("--samples", 5)
        self.assertEqual(draws("--samples", 9, "--vary", "x=normal(0,1)")[:5], first)
        self.assertFalse(set(draws("--samples", 5, "--seed", 1)) & set(first))

    def test_a_table_is_the_slowest_axis(self):
        table = self.write("table.csv", "w,x'\n1,0.5\n2,-1\n")
        self.assertEqual(
            self.settings("--table", table, "--vary", "m=3,4"),
            [{"w": w, "x'": v, "m": m} for w, v in ((1, 0.5), (2, -1)) for m in (3, 4)],
        )

    def test_a_table_may_have_one_column(self):
        self.assertEqual(self.settings("--table", self.write("w.csv", "w\n1\n2.5\n")), [{"w": 1}, {"w": 2.5}])

    def test_results_serve_as_a_table(self):
        first = self.sweep("--vary", "w=normal(2,1)", "--samples", 5, "-o", "first.csv")
        self.assertEqual(self.sweep("--table", "first.csv")["runs"], first["runs"])

    def test_a_failed_run_is_a_row_with_its_reason(self):
        answer = self.sweep("--vary", "m=1,0,2", "-o", "runs.csv")
        self.assertEqual(
            [list(run) for run in answer["runs"]], [["set", "values"], ["set", "error"], ["set", "values"]]
        )
        self.assertIn("'x'", answer["runs"][1]["error"])
        self.assertEqual((answer["failed"], answer["failures"][0]["run"]), (1, 1))
        self.assertEqual(answer["statistics"]["x"]["count"], 2)

        rows = list(csv.DictReader(io.StringIO((self.folder / "runs.csv").read_text())))
        self.assertEqual(list(rows[0]), ["run.number", "set.m", "t", "x", "x'", "error", "run.error"])
        self.assertEqual([row["run.error"] for row in rows], ["", answer["runs"][1]["error"], ""])
        self.assertEqual((rows[1]["x"], float(rows[2]["x"])), ("", answer["runs"][2]["values"]["x"]))
        self.assertEqual(self.files(), ["oscillator.pf", "runs.csv"])

    def test_every_run_may_fail(self):
        answer = self.sweep("--set", "m=0", "--vary", "w=1:2:50")
        self.assertEqual((answer["failed"], answer["statistics"]), (50, {}))
        self.assertIn("all failed", self.succeed("sweep", self.model, "--to", 1, "--vary", "m=0").stdout)

    def test_statistics_are_those_of_the_rows(self):
        answer = self.sweep("--vary", "w=normal(1,0.3)", "--samples", 1000)
        x, got = [run["values"]["x"] for run in answer["runs"]], answer["statistics"]["x"]
        self.assert_close(
            [got[key] for key in ("mean", "deviation", "min", "max")],
            [statistics.fmean(x), statistics.stdev(x), min(x), max(x)],
        )
        percentiles = statistics.quantiles(x, n=100, method="inclusive")
        self.assert_close(
            list(got["quantiles"].values()), [percentiles[round(100 * float(share)) - 1] for share in got["quantiles"]]
        )
        edges, counts = got["histogram"]["edges"], got["histogram"]["counts"]
        self.assertEqual((edges[0], edges[-1], sum(counts)), (min(x), max(x), 1000))
        self.assertEqual(counts[:-1], [sum(low <= each < high for each in x) for low, high in pairwise(edges[:-1])])

    def test_too_many_runs_to_list_are_still_summed_up(self):
        answer = self.answer("sweep", self.model, "--to", 0, "--vary", "x=0:1:300001")
        self.assertNotIn("runs", answer)
        self.assertIn("-o", answer["warnings"][0])
        self.assert_close(answer["statistics"]["x"]["mean"], 0.5)
        self.assert_close(answer["statistics"]["x"]["quantiles"]["0.95"], 0.95, 1e-3)

    def test_bad_usage_is_refused_by_name(self):
        self.write("odd.csv", "w,wm\n1,2\n")
        self.write("empty.csv", "w,m\n")
        self.write("text.csv", "w\n1\nfast\n")
        for says, *words in (
            ("something to vary",),
            ("unknown name 'ww'", "--vary", "ww=1:2:3"),
            ("P=A:B:N", "--vary", "w=1:2"),
            ("P=A:B:N", "--vary", "w"),
            ("P=A:B:N", "--vary", "w=normal(1)"),
            ("whole number", "--vary", "w=1:2:2.5"),
            ("--vary", "--vary", "w=1,,2"),
            ("'error' cannot vary", "--vary", "error=1:2:3"),
            ("varied twice", "--vary", "w=1", "--vary", "w=2"),
            ("--samples", "--vary", "w=normal(1,1)"),
            ("repeat each run", "--vary", "w=1", "--samples", 5),
            ("negative", "--vary", "w=normal(1,-1)", "--samples", 5),
            ("limit", "--vary", "w=1:2:2e9", "--vary", "m=1:2:2e9", "--vary", "x=1:2:2e9"),
            ("--threads", "--vary", "w=1", "--threads", 0),
            ("odd.csv:1:", "--table", "odd.csv"),
            ("no rows", "--table", "empty.csv"),
            ("text.csv:3:", "--table", "text.csv"),
            ("overwrite the table", "--table", "text.csv", "-o", "text.csv"),
            ("cannot write", "--vary", "w=1", "-o", "absent/runs.csv"),
        ):
            with self.subTest(words=words):
                self.refuse(2, says, "sweep", self.model, "--to", 1, *words)
