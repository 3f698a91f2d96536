"""Boundaries, charts, branches and periodic motions. Expected values are closed forms or published figures."""

import cmath
import csv
import math
import unittest

from analysis.stability_models import (
    BICYCLE,
    CASES,
    CUP,
    HOOP,
    PENDULUM,
    RATTLEBACK,
    SLEIGH,
    STABLE,
    StabilityTest,
    quadratic_roots,
    sets,
)
from program import backends

MATHIEU = CASES / "systems" / "mathieu.pf"
WEIGHT_TORQUE = 1.5 * 9.81 * 0.8  # m g l of PENDULUM


def cup_conditions(theta, delta, delta1):
    """b3 and b1 b2 - b0 b3 of docs/stability.md, each over its terms, in units of m, R and g."""
    s, c, s1 = math.sin(theta), math.cos(theta), math.sin(theta) / 2
    c1 = math.sqrt(1 - s1 * s1)
    z, u, w = c1 - c / 2, c / 2 + c1 / 3, s / 2 + s1 / 3
    jx, jz, jxz = 5 / 12 * c * c + 2 / 3 * s * s + z * z, 5 / 12 * s * s + 2 / 3 * c * c, -s * c / 4
    hx, hz, hxz = delta * c1**2 + delta1 * s1**2, delta * s1**2 + delta1 * c1**2, (delta - delta1) * s1 * c1
    b = [jx * jz - jxz**2, jx * hz + jz * hx - 2 * jxz * hxz, delta * delta1 + u * jz - w * jxz, u * hz - w * hxz]
    return {"divergent": b[3] / (u * hz), "oscillatory": 1 - b[0] * b[3] / (b[1] * b[2])}


class Boundaries(StabilityTest):
    def test_the_bicycle_has_the_benchmarks_weave_and_capsize_speeds(self):
        """Meijaard, Papadopoulos, Ruina and Schwab (2007)."""
        for backend in backends():
            answer = self.answer("stability", BICYCLE, "--vary", "v=0:10", "--backend", backend)
            self.assert_boundaries(answer, [(4.29238253634111, "oscillatory"), (6.02426201538837, "divergent")], 1e-12)

    def test_a_rattleback_spins_stably_one_way_only(self):
        """The speed is from the Newton-Euler equations, derived separately. At no spin the roots change sides."""
        answer = self.answer("stability", RATTLEBACK, "--vary", "spin=100:5")
        self.assert_boundaries(answer, [(41.00870987625, "oscillatory")])
        self.assertEqual(self.answer("stability", RATTLEBACK, *sets("spin=-60"))["verdict"], "unstable")

    def test_a_window_between_two_samples_is_found(self):
        """The damping is negative within 1e-3 of 0.5123; so is the discriminant of the undamped pair."""
        damped = "param p = 0\ncoord x\nkinetic x'^2/2\nforce x = -x - ((p - 0.5123)^2 - 1e-6)*x'"
        flutter = (
            "param p = 0\ncoord x, y\nkinetic (x'^2 + y'^2)/2\nforce x = -(1 + p - 0.5123)*x - 5e-4*y, y = -y + 5e-4*x"
        )
        for text in (damped, flutter):
            answer = self.answer("stability", self.model(text), "--vary", "p=0:1:11")
            self.assert_boundaries(answer, [(0.5113, "oscillatory"), (0.5133, "oscillatory")])

    def test_a_sample_on_a_boundary_counts_once(self):
        answer = self.answer("stability", HOOP, "--vary", "Omega=1:3:3")
        self.assertEqual([sample["verdict"] for sample in answer["samples"]], [STABLE, "critical", "unstable"])
        self.assert_boundaries(answer, [(2, "divergent")])

    def test_a_critical_range_has_two_ends(self):
        """The damping is 0 from -1 to 1."""
        model = self.model("param p = 0\ncoord x\nkinetic x'^2/2\nforce x = -x + (p - clamp(p, -1, 1))*x'")
        for count in (2, 3, 30):
            answer = self.answer("stability", model, "--vary", f"p=-2.1:2:{count}")
            self.assert_boundaries(answer, [(-1, "oscillatory"), (1, "oscillatory")])

    def test_a_pitchfork_that_is_followed_is_no_boundary(self):
        self.assert_boundaries(self.answer("stability", HOOP, *sets("theta=0.9"), "--vary", "Omega=1:3"), [])

    def test_equilibria_end_at_a_fold(self):
        answer = self.answer("stability", PENDULUM, "--vary", "tau=0:13")
        self.assert_boundaries(answer, [(WEIGHT_TORQUE, "divergent")])
        self.assertEqual(answer["boundaries"][0]["after"], "no equilibrium")

    def test_a_jump_to_another_branch_is_said_to_be_one(self):
        """Beyond the horizontal the upper equilibrium is the nearer. The search is local, so the place is rough."""
        (boundary,) = self.answer("stability", PENDULUM, *sets("tau=0"), "--vary", "start=0:3")["boundaries"]
        self.assertTrue(boundary["jump"])
        self.assert_close(boundary["at"], math.pi / 2, 1e-3)

    def test_a_sleigh_without_invariant_speeds_changes_at_rest(self):
        answer = self.answer("stability", self.model(SLEIGH), *sets("theta=1"), "--vary", "v=-1:2")
        self.assert_boundaries(answer, [(0, "divergent")])

    def test_bad_ranges_are_refused(self):
        for words, says in [
            (["--vary", "Omega"], "P=A:B"),
            (["--vary", "Omega=1:1"], "two different"),
            (["--vary", "Omgea=1:2"], "Omgea"),
            (["--vary", "t=1:2"], "cannot be varied"),
            (["--vary", "c=1:2", "--vary", "c=1:3"], "twice"),
            (["--vary", "c=1:2", "--vary", "g=1:3", "--grid", "5"], "--grid"),
            (["--vary", "c=1:2", "--vary", "g=1:3", "--grid", "5,99999"], "from 2 to"),
            (["--vary", "c=1:2", "--push", "theta=1"], "push"),
            (["--push", "theta"], "NAME=CHANGE"),
            (["--period", "-1"], "above 0"),
        ]:
            self.refuse(2, says, "stability", HOOP, *words)


class Charts(StabilityTest):
    WEDGE = ("stability", CUP, "--set", "theta=pi/2", "--vary", "delta=0.01:0.5", "--vary", "delta1=0.01:0.5")

    def test_the_cups_wedge_lies_between_its_two_curves(self):
        chart = self.answer(*self.WEDGE)
        for delta1, row in zip(chart["axes"][1]["values"], chart["verdicts"], strict=True):
            for delta, verdict in zip(chart["axes"][0]["values"], row, strict=True):
                is_inside = min(cup_conditions(math.pi / 2, delta, delta1).values()) > 0
                self.assertEqual(verdict, STABLE if is_inside else "unstable")
        self.assertEqual(sorted(curve["kind"] for curve in chart["curves"]), ["divergent", "oscillatory"])
        for curve in chart["curves"]:
            heights = [point[1] for point in curve["points"]]
            self.assertIn(heights, (sorted(heights), sorted(heights, reverse=True)))
            for point in curve["points"]:
                self.assert_close(cup_conditions(math.pi / 2, *point)[curve["kind"]], 0, 1e-10)

    def test_a_chart_is_the_same_on_any_number_of_threads(self):
        tilts = ("stability", CASES / "stability" / "cup_body.pf", "--vary", "tilt=0:3", "--vary", "delta=0.01:1")
        for words in (self.WEDGE, (*tilts, "--grid", "9,12")):
            first, *others = (self.answer(*words, "--threads", threads) for threads in (1, 2, 5))
            self.assertEqual(others, [first, first])

    def test_a_closed_curve_through_nodes_closes(self):
        """The damping is negative in a circle of radius 5, which passes through twelve nodes."""
        model = self.model("param p = 0, q = 0\ncoord x\nkinetic x'^2/2\nforce x = -x - (p^2 + q^2 - 25)*x'/100")
        (curve,) = self.answer("stability", model, "--vary", "p=-7:7", "--vary", "q=-7:7", "--grid", "15,15")["curves"]
        self.assertEqual(curve["points"][0], curve["points"][-1])
        self.assert_close([math.hypot(*point) for point in curve["points"]], [5] * len(curve["points"]), 1e-10)

    def test_a_strip_across_a_cell_keeps_its_sides(self):
        """The damping is positive where p and q are within 0.2 of each other."""
        model = self.model("param p = 0, q = 0\ncoord x\nkinetic x'^2/2\nforce x = -x - (0.04 - (p - q)^2)*x'")
        curves = self.answer("stability", model, "--vary", "p=0:1", "--vary", "q=0:1", "--grid", "2,2")["curves"]
        self.assert_close(sorted([p - q for p, q in curve["points"]] for curve in curves), [[-0.2] * 2, [0.2] * 2])

    def test_two_speeds_can_be_held(self):
        """A disc on a steady turn leans as far as the two held speeds demand."""
        disc = CASES / "stability" / "disc.pf"
        chart = self.answer("stability", disc, "--vary", "spin'=2:8", "--vary", "yaw'=0:0.1", "--grid", "7,2")
        self.assertEqual(chart["verdicts"][0], ["unstable"] * 2 + ["critical"] * 5)
        straight = [p for curve in chart["curves"] for p, q in curve["points"] if q == 0]
        self.assert_close(straight, [math.sqrt(9.81 / 0.9)], 1e-9)


class Branches(StabilityTest):
    def test_a_branch_goes_round_its_fold(self):
        """tau = m g x, stable below the pivot and unstable above."""
        answer = self.answer("equilibria", PENDULUM, "--trace", "tau=0:13", "-o", "branch.csv")
        self.assert_close([fold["at"] for fold in answer["folds"]], [WEIGHT_TORQUE], 1e-11)
        with (self.folder / "branch.csv").open() as file:
            rows = list(csv.DictReader(file))
        self.assertEqual(len(rows), len(answer["branch"]))
        self.assert_close([float(rows[0]["y"]), float(rows[-1]["y"]), float(rows[-1]["tau"])], [-0.8, 0.8, 0])
        for row in rows:
            height = float(row["y"])
            self.assert_close(float(row["tau"]), 1.5 * 9.81 * float(row["x"]))
            self.assertEqual(row["verdict"], STABLE if height < -1e-8 else "unstable" if height > 1e-8 else "critical")

    def test_an_s_curve_has_two_folds(self):
        """p = x^3 - x turns at -+2/sqrt(27)."""
        model = self.model("param p = 0\ncoord x\nkinetic x'^2/2\nforce x = p + x - x^3 - x'\ninit x = -1.5")
        answer = self.answer("equilibria", model, "--trace", "p=-1:1")
        self.assert_close([fold["at"] for fold in answer["folds"]], [2 / 27**0.5, -2 / 27**0.5], 1e-11)
        self.assertEqual(answer["branch"][-1]["at"], 1)

    def test_the_cups_manifold_is_traced_along_its_tilt(self):
        """l sin(theta) = R sin(theta1), and b3 changes sign on the way."""
        answer = self.answer("equilibria", CUP, *sets("delta1=0.01"), "--trace", "theta=0.2:2:19")
        self.assertEqual({point["verdict"] for point in answer["branch"]}, {STABLE, "unstable"})
        for point in answer["branch"]:
            theta1 = point["values"][answer["columns"].index("theta1")]
            self.assert_close(math.sin(point["at"]) / 2, math.sin(theta1))
            self.assertEqual(point["verdict"] == STABLE, cup_conditions(point["at"], 0.1, 0.01)["divergent"] > 0)

    def test_a_parameter_that_only_init_reads_is_pointed_out(self):
        self.assertIn("--vary", self.answer("equilibria", PENDULUM, "--trace", "start=0:1")["warnings"][0])

    def test_an_isolated_point_has_no_branch_along_a_coordinate(self):
        self.refuse(1, "do not extend", "equilibria", HOOP, "--trace", "theta=0:1", "-o", "branch.csv")
        self.assertEqual(self.files(), [])


class Periodic(StabilityTest):
    def test_a_forced_oscillator_has_its_steady_response(self):
        """x = Re exp(2it)/(3 - 4 + 0.8i), and the multipliers are exp(p T) for the roots of p^2 + 0.4 p + 3."""
        model = self.model("coord x\nkinetic x'^2/2\nforce x = cos(2*t) - 3*x - 0.4*x'")
        answer = self.answer("stability", model, "--period", "pi")
        amplitude = 1 / (-1 + 0.8j)
        self.assert_close([answer["values"]["x"], answer["values"]["x'"]], [amplitude.real, -2 * amplitude.imag], 1e-10)
        self.assert_roots(answer["floquet"], [cmath.exp(root * math.pi) for root in quadratic_roots(0.4, 3)], 1e-10)
        self.refuse(1, "do not have the period", "stability", model, "--period", "3")

    def test_the_multipliers_do_not_depend_on_the_coordinates(self):
        """A shaken pendulum, by its angle and with a rod. Liouville's formula gives their product."""
        angle = "coord a\nbody bob(mass = 1, center = [sin(a) + 0.3*sin(2*t), -cos(a), 0])\ndissipation 0.1*a'^2"
        rod = (
            "coord x, y\nbody bob(mass = 1, center = [x, y, 0])\ndissipation 0.1*((x - 0.3*sin(2*t))'^2 + y'^2)\n"
            "constraint (x - 0.3*sin(2*t))^2 + y^2 = 1\nguess y = -1"
        )
        first, second = (
            self.answer("stability", self.model(text + "\ngravity [0, -1, 0]"), "--period", "pi")
            for text in (angle, rod)
        )
        multipliers = [complex(*root) for root in first["floquet"]]
        self.assertAlmostEqual(multipliers[0] * multipliers[1], math.exp(-0.2 * math.pi), delta=1e-10)
        self.assert_roots(second["floquet"], multipliers)
        self.assert_close(second["values"]["x"], math.sin(first["values"]["a"]), 1e-9)

    def test_mathieus_first_tongue_has_its_tabulated_edges(self):
        """b1(1) = -0.11024881699 and a1(1) = 1.85910807252 (Abramowitz and Stegun, table 20.1), over 4."""
        answer = self.answer("stability", MATHIEU, *sets("b=0.5", "c=0"), "--period", "2*pi", "--vary", "a=-0.1:0.8:19")
        self.assert_boundaries(answer, [(-0.11024881699 / 4, "oscillatory"), (1.85910807252 / 4, "oscillatory")], 1e-8)

    def test_a_square_wave_has_meissners_multipliers(self):
        """The trace is 2 cos(a) cos(b) - (a/b + b/a) sin(a) sin(b), for the frequencies a and b of the two halves."""
        model = self.model("coord x\nkinetic x'^2/2\nforce x = -if(mod(t, 2) < 1, 4, 1)*x")
        trace = 2 * math.cos(2) * math.cos(1) - 2.5 * math.sin(2) * math.sin(1)
        self.assert_roots(self.answer("stability", model, "--period", 2)["floquet"], quadratic_roots(-trace, 1), 1e-8)

    def test_a_sampled_loop_loses_stability_at_its_gain_limit(self):
        """Each sample multiplies the speed by 1 - k/10."""
        model = self.model(
            "param k = 5, u = 0\ncoord x\nkinetic x'^2/2\nforce x = u\nignorable x\nevery 0.1: u = k*(1 - x')"
        )
        answer = self.answer("stability", model, "--period", 0.2)
        self.assert_close(answer["values"]["x'"], 1, 1e-8)
        self.assert_roots(answer["floquet"], [0.25], 1e-7)
        self.assert_boundaries(
            self.answer("stability", model, "--period", 0.1, "--vary", "k=1:30:8"), [(20, "oscillatory")], 1e-7
        )
        self.refuse(1, "no multiple", "stability", model, "--period", 0.15)
        hidden = self.model("param u = 0\ncoord x\nkinetic x'^2/2\nforce x = u - x'\nevery 0.1: u = u - x")
        self.refuse(1, "carry 'u'", "stability", hidden, "--period", 0.1)

    def test_a_steady_turn_is_periodic_in_the_sleighs_axes(self):
        """Its multipliers are exp(p T) for the roots that stability gives without a period."""
        words = ["stability", self.model(SLEIGH), *sets("drag=1", "brake=0.2", "thrust=1.8", "twist=0.9")]
        roots = self.answer(*words)["eigenvalues"]
        self.assert_roots(
            self.answer(*words, "--period", 0.7)["floquet"], [cmath.exp(0.7 * complex(*p)) for p in roots]
        )


if __name__ == "__main__":
    unittest.main()
