"""Each model in examples/ does what its comment says. Expected values are closed forms, given beside each test."""

import csv
import math
import re

from program import ROOT, ProgramTest

EXAMPLES = ROOT / "examples"
G = 9.81


class Examples(ProgramTest):
    def simulate(self, name, to, *more):
        return self.answer("simulate", EXAMPLES / name, "--to", to, "--tol", "1e-12", *more)

    def test_every_example_has_a_motion_and_no_warning(self):
        models = [*EXAMPLES.glob("*.pf"), *EXAMPLES.glob("*.urdf")]
        self.assertGreater(len(models), 5)
        for model in models:
            with self.subTest(model.name):
                answer = self.answer("check", model)
                self.assertTrue(answer["solvable"])
                self.assertEqual(answer["warnings"], [])

    def test_the_readme_shows_the_disc_and_the_values_that_it_gets(self):
        def table(text):
            lines = "\n".join(line for line in text.splitlines() if line.startswith("  "))
            return [float(number) for number in re.findall(r" (-?\d[\d.e+-]*)", lines)]

        readme = (ROOT / "README.md").read_text(encoding="utf-8")
        self.assertIn((EXAMPLES / "rolling_disc.pf").read_text(encoding="utf-8"), readme)
        shown = table(readme.split("rolling_disc.pf --to 10\n")[1].split("```")[0])
        self.assertGreater(len(shown), 20)
        self.assert_close(shown, table(self.succeed("simulate", EXAMPLES / "rolling_disc.pf", "--to", 10).stdout), 1e-5)

    def test_the_disc_keeps_the_energy_that_it_starts_with(self):
        # About the contact the disc has inertia 3/2 m r^2 along its axis, and 1/4 m r^2 along the radius.
        m, r, lean, yaw_rate, roll_rate = 0.5, 0.2, 0.25, -1, 9
        axial, radial = roll_rate + yaw_rate * math.sin(lean), yaw_rate * math.cos(lean)
        energy = m * r**2 * (3 / 2 * axial**2 + radial**2 / 4) / 2 + m * G * r * math.cos(lean)
        self.assert_close(self.simulate("rolling_disc.pf", 10)["values"]["energy"], energy, 1e-9)

    def test_the_sleigh_turns_its_spin_into_speed(self):
        # m v^2 = (I + m a^2) spin^2
        speed = 2 * math.sqrt((0.5 + 3 * 0.6**2) / 3)
        self.assert_close(self.simulate("sleigh.pf", 20)["values"]["speed"], speed, 1e-9)

    def test_the_pendulum_pulls_with_three_times_its_weight(self):
        # A quarter period from the level is sqrt(L/g) K(1/2).
        values = self.simulate("pendulum.pf", "sqrt(L/g)*1.854074677301372")["values"]
        self.assert_close([values["angle"], values["tension"]], [0, 3 * G], 1e-9)

    def test_the_ball_circles_at_two_sevenths_of_the_tables_rate(self):
        # That is 1 rad/s, so half a turn at 0.1 m/s crosses a diameter of 0.2 m.
        values = self.simulate("turntable.pf", "pi")["values"]
        self.assert_close([values["x"], values["y"], values["y'"]], [0, 0, -0.1], 1e-9)

    def test_the_bounces_form_a_geometric_series(self):
        answer = self.simulate("bouncing_ball.pf", 10)
        self.assertTrue(answer["stopped"])
        self.assert_close(answer["values"]["t"], math.sqrt(2 / G) * (1 + 2 * sum(0.8**k for k in range(1, 5))), 1e-9)

    def test_the_bead_slows_as_one_over_time(self):
        # v' = -mu v^2 / R
        self.assert_close(self.simulate("sliding_bead.pf", 4)["values"]["speed"], 3 / (1 + 0.15 * 3 * 4 / 0.4), 1e-9)

    def test_the_oscillators_error_is_critically_damped(self):
        self.assert_close(self.simulate("coupled_oscillators.pf", 1)["values"]["miss"], 0.3 * 5 * math.exp(-4), 1e-9)

    def test_the_formation_holds_and_delta_v_is_the_integral_of_thrust(self):
        values = self.simulate("formation.pf", "period", "--every", "period/2000", "-o", "orbit.csv")["values"]
        self.assert_close([values["r"], values["anomaly"]], [7500e3 * 0.95, 2 * math.pi], 1e-9)  # Kepler
        self.assert_close(math.hypot(values["offset[2]"], values["offset[3]"]), 10e3, 1e-7)
        with (self.folder / "orbit.csv").open() as file:
            thrust = [math.hypot(*(float(row[f"thrust[{i}]"]) for i in (1, 2, 3))) for row in csv.DictReader(file)]
        trapezoids = (sum(thrust) - (thrust[0] + thrust[-1]) / 2) * values["t"] / 2000
        self.assertGreater(values["delta_v"], 1)
        self.assert_close(values["delta_v"], trapezoids / 400, 1e-4)

    def test_the_formation_is_almost_free_on_a_circular_orbit(self):
        # There it solves Hill's linear equations, so only terms of order n^2 radius^2 / a are left to cancel.
        n = math.sqrt(3.986004418e14 / 7500e3**3)
        delta_v = self.simulate("formation.pf", "period", "--set", "e=0")["values"]["delta_v"]
        self.assertLess(delta_v, 3 * n**2 * 10e3**2 / 7500e3 * (2 * math.pi / n))

    def test_the_snakeboard_gains_the_work_of_its_motors_and_travels(self):
        values = self.simulate("snakeboard.pf", 10)["values"]
        self.assert_close(values["energy"], values["work"], 1e-9)  # the wheels do no work
        self.assertGreater(values["x"], 5)

    def test_each_trailer_settles_on_a_smaller_circle(self):
        # A drawbar is tangent to its own axle's circle, so each takes d^2 from the square of the radius.
        self.assert_close(self.simulate("trailers.pf", 40)["values"]["last_radius"], math.sqrt(8**2 - 3 * 2**2), 1e-9)

    def test_the_rovers_miss_is_critically_damped(self):
        # From e = -0.1 and e' = -0.5, e = -(0.1 + 0.7 t) exp(-2 t).
        self.assert_close(self.simulate("rover.pf", 1)["values"]["miss[1]"], -0.8 * math.exp(-2), 1e-9)

    def test_the_linkage_stays_crossed(self):
        answer = self.simulate("linkage.pf", 10)
        self.assertGreater(answer["singular_poses"], 5)
        self.assert_close(answer["values"]["crossed"], -1 / 3, 1e-9)

    def test_the_gallery_lists_every_example_and_copies_one_with_its_imports(self):
        listed = {entry["name"]: entry["summary"] for entry in self.answer("examples")["examples"]}
        self.assertEqual(set(listed), {path.name for path in EXAMPLES.iterdir() if path.suffix in (".pf", ".urdf")})
        self.assertEqual(listed["pendulum.pf"], "A pendulum in Cartesian coordinates.")
        self.succeed("examples", "rover")
        self.assertEqual(self.files(), ["rover.pf", "rover.urdf"])
        self.assertEqual((self.folder / "rover.pf").read_bytes(), (EXAMPLES / "rover.pf").read_bytes())

    def test_the_gallery_overwrites_nothing(self):
        self.write("rover.urdf", "mine")
        self.refuse(2, "rover.urdf", "examples", "rover")
        self.assertEqual(self.files(), ["rover.urdf"])
        self.assertEqual((self.folder / "rover.urdf").read_text(), "mine")
        self.refuse(2, "'sleigh.pf'", "examples", "sliegh.pf")

    def test_the_torques_of_statics_hold_the_arm(self):
        shoulder, elbow = -G * (3 * 0.2 + 1.5 * 0.6), -G * 1.5 * 0.2
        settings = ["--set", f"effort.shoulder={shoulder}", "--set", f"effort.elbow={elbow}"]
        values = self.answer("eval", EXAMPLES / "arm.urdf", *settings)["values"]
        self.assert_close([values["shoulder''"], values["elbow''"]], [0, 0])
