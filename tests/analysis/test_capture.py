"""The worked capture of examples/. Expected values are the laws of momentum, and Shibli and Anwar's (2011) tables."""

import math

from program import ROOT, ProgramTest

EXAMPLES = ROOT / "examples"
CAPTURE = EXAMPLES / "capture.pf"
WATCH = ["--constant", "momentum", "--constant", "angular_momentum"]

# At the start only the target moves.
MASS, INERTIA, TURN = 1500, [900, 1200, 1500], 0.1
PLACE, DRIFT, TUMBLE = [4.5, 0.1, 0.3], [-0.01, 0.004, 0.002], [0.02, 0.01, -0.015]


def cross(a, b):
    return [a[k - 2] * b[k - 1] - a[k - 1] * b[k - 2] for k in range(3)]


def about_z(angle, v):
    return [v[0] * math.cos(angle) - v[1] * math.sin(angle), v[0] * math.sin(angle) + v[1] * math.cos(angle), v[2]]


def vector(values, name):
    return [values[f"{name}[{k}]"] for k in (1, 2, 3)]


P = [MASS * v for v in DRIFT]
SPIN = about_z(TURN, [moment * w for moment, w in zip(INERTIA, about_z(-TURN, TUMBLE), strict=True)])
L = [orbital + own for orbital, own in zip(cross(PLACE, P), SPIN, strict=True)]


class Capture(ProgramTest):
    def fly(self, to, *settings):
        run = self.answer("simulate", CAPTURE, "--to", to, "--every", 0.05, "--tol", 1e-11, "-o", "log.csv", *settings)
        return run, self.answer("monitor", CAPTURE, "--data", "log.csv", *WATCH)["violations"]

    def test_both_momenta_pass_through_approach_capture_detumbling_and_release(self):
        run, violations = self.fly(40)
        values, contact, release = run["values"], run["events"][0]["t"], run["events"][-1]["t"]
        self.assert_close([vector(values, "P"), vector(values, "L")], [P, L], 1e-9)
        self.assertEqual([violations["momentum"], violations["angular_momentum"]], [[], []])
        self.assert_close(contact, 0.3 / 0.05, 0.005)
        self.assert_close([values["phase"], values["gap"]], [2, 0.3], 1e-6)
        self.assertLess(values["tumble_rate"], 1.1e-5)

        # The grip holds from the first row after the contact to the last before the release.
        before, after = violations["grip"]
        self.assertTrue(0 <= contact - before["to"] <= 0.05 and 0 <= after["from"] - release <= 0.05)

    def test_the_wheels_end_with_all_the_angular_momentum_about_the_mass_centre(self):
        model = CAPTURE.read_text().replace('"servicer.urdf"', f'"{EXAMPLES / "servicer.urdf"}"')
        model += "output C = mass_center(), stored = 0.2*base.R*[wheel_x, wheel_y, wheel_z]'\n"
        values = self.answer("simulate", self.write("wheels.pf", model), "--to", 21)["values"]
        central = [total - orbital for total, orbital in zip(L, cross(vector(values, "C"), P), strict=True)]
        self.assertLess(math.dist(vector(values, "stored"), central), 0.01 * math.hypot(*central))

    def test_the_monitor_measures_the_impulse_of_a_push(self):
        _, violations = self.fly(12, "--set", "push=if(t > 10, 10, 0)")
        (linear,), (angular,) = violations["momentum"], violations["angular_momentum"]
        self.assert_close([linear["from"], linear["to"], linear["peak"], angular["from"]], [10.05, 12, 20, 10.05], 1e-8)

    def test_holding_the_target_to_its_velocity_adds_what_the_robot_needs_to_follow(self):
        run, violations = self.fly(21, "--set", "towed=1")
        (linear,) = violations["momentum"]
        self.assertTrue(0 <= linear["from"] - run["events"][0]["t"] <= 0.05)
        self.assertEqual(violations["tow"], [])
        self.assert_close(vector(run["values"], "P"), [1860 * v for v in DRIFT], 1e-3)

    def test_the_criterion_has_the_ranks_of_the_papers_tables(self):
        alone = f"""param P0 = 0, L0 = 0
            import "{EXAMPLES / "servicer.urdf"}" base free
            constraint linear: momentum() = [P0, 0, 0]
            constraint angular: angular_momentum() = [L0, 0, 0]"""
        for model in (EXAMPLES / "capture_laws.pf", self.write("alone.pf", alone)):
            for momentum in (0, 10):
                with self.subTest(model=model, momentum=momentum):
                    answer = self.answer("holonomy", model, "--set", f"P0={momentum}", "--set", f"L0={momentum}")
                    self.assertEqual([answer["shibli_anwar"][law]["rank"] for law in ("linear", "angular")], [3, 2])
                    verdicts = [answer["constraints"][law] for law in ("linear", "angular")]
                    self.assertEqual(verdicts, ["holonomic", "nonholonomic"])
