"""The command momentum. Expected values are closed forms, or come from a simulation, which shares no code with it."""

import math

from program import ROOT, ProgramTest

SERVICER = ROOT / "examples" / "servicer.urdf"
POSE = {"shoulder_yaw": 0.2, "shoulder_pitch": -0.8, "elbow": 1.7, "wrist_pitch": -0.6, "wrist_yaw": 0.3}
ARM = [*POSE, "wrist_roll"]
JOINTS = [*ARM, "wheel_x", "wheel_y", "wheel_z"]

# A planar base with two links, in any units of length, mass and angle. The tool has no mass.
PLANAR = """
param metre = 1, kilo = 1, turn = 1, offset = 0.5, elbow = 1
coord x, y, theta, a, b
let first = rotz(theta + a*turn)
let second = rotz(theta + (a + b)*turn)
let shoulder = [x, y, 0] + rotz(theta)*[offset*metre, 0, 0]
let knee = shoulder + first*[metre, 0, 0]
body bus(mass = 40*kilo, inertia = 6*kilo*metre^2, center = [x, y, 0], rotation = rotz(theta))
body upper(mass = 4*kilo, inertia = kilo*metre^2/3, center = (shoulder + knee)/2, rotation = first)
body lower(mass = 3*kilo, inertia = kilo*metre^2/4, center = knee + second*[metre/2, 0, 0], rotation = second)
body tool(mass = 0, center = knee + second*[metre, 0, 0])
init x = 0, y = 0, theta = 0.3, a = 0, b = elbow/turn
"""


def settings(values):
    return [word for name, value in values.items() for word in ("--set", f"{name}={value}")]


class Momentum(ProgramTest):
    def planar(self, **values):
        model = self.write("planar.pf", PLANAR)
        return self.answer("momentum", model, "--joints", "a, b'", "--body", "tool", *settings(values))

    def servicer(self, *more):
        return self.answer("momentum", SERVICER, "--base", "free", "--body", "hand", *settings(POSE), *more)

    def test_a_rotor_turns_its_base_back_by_its_share_of_the_inertia(self):
        text = """coord theta, phi
            body bus(mass = 5, inertia = 7, center = [0, 0, 0], rotation = rotz(theta))
            body rotor(mass = 1, inertia = 3, center = [0, 0, 0], rotation = rotz(theta + phi))
            init phi' = 2"""
        answer = self.answer("momentum", self.write("rotor.pf", text), "--joints", "phi", "--body", "rotor")
        self.assert_close(answer["recoil"]["phi'"]["theta'"], -0.3)
        self.assert_close(answer["jacobian"]["phi'"], [0, 0, 0, 0, 0, 0.7])
        self.assert_close(answer["angular_momentum"], [0, 0, 6])
        self.assert_close(answer["singularity_margin"], 1)  # the rotor is itself the fastest body

    def test_the_jacobian_gives_the_velocity_that_zero_momentum_leaves(self):
        rates = {f"{name}'": math.sin(1 + 2 * i) for i, name in enumerate(JOINTS)}
        text = f"""import "{SERVICER}" base free
            init momentum() = 0, angular_momentum() = 0
            output v = origin(hand)', w = angvel(rotation(hand))"""
        values = self.answer("eval", self.write("free.pf", text), *settings(POSE | rates))["values"]
        jacobian = self.servicer()["jacobian"]
        twist = [sum(jacobian[name][k] * rate for name, rate in rates.items()) for k in range(6)]
        self.assert_close(twist, [values[f"{part}[{k}]"] for part in "vw" for k in (1, 2, 3)], 1e-11)

    def test_a_held_target_moves_as_the_constraints_say(self):
        model = ROOT / "examples" / "capture_laws.pf"
        rates = {f"{name}'": math.cos(2 + 3 * i) for i, name in enumerate(JOINTS)}
        values = self.answer("eval", model, *settings(rates))["values"]
        answer = self.answer("momentum", model, "--joints", ",".join(JOINTS), "--body", "target")
        velocity = [sum(answer["jacobian"][name][k] * rate for name, rate in rates.items()) for k in range(3)]
        self.assert_close(velocity, [values[f"target_at[{k}]'"] for k in (1, 2, 3)], 1e-11)
        self.assertEqual(answer["ranks"], {"base": 6, "joints": 6, "jacobian": 6})

    def test_a_far_origin_changes_neither_the_jacobian_nor_the_ranks(self):
        near, far = self.servicer(), self.servicer("--set", "base.x=7e6", "--set", "base.z=-2e6")
        self.assertEqual(far["ranks"], near["ranks"])
        self.assert_close(list(far["jacobian"].values()), list(near["jacobian"].values()), 1e-7)

    def test_ranks_and_margin_do_not_depend_on_units(self):
        plain = self.planar()
        self.assertEqual(plain["ranks"], {"base": 3, "joints": 2, "jacobian": 2})
        self.assertGreater(plain["singularity_margin"], 0.05)
        for metre, kilo, turn in [(1e9, 1e-12, 1), (1e-9, 1e15, 1e-3), (1, 1, 1e6)]:
            with self.subTest(metre=metre):
                answer = self.planar(metre=metre, kilo=kilo, turn=turn)
                self.assertEqual(answer["ranks"], plain["ranks"])
                self.assert_close(answer["singularity_margin"], plain["singularity_margin"], 1e-10)

    def test_a_straight_arm_is_singular_and_the_margin_grows_in_proportion_from_there(self):
        # With every mass on one line, nothing can move along that line.
        for elbow in (0, "pi"):
            answer = self.planar(elbow=elbow)
            self.assertEqual((answer["ranks"]["jacobian"], answer["generic_rank"]), (1, 2))
            self.assertEqual(answer["singularity_margin"], 0)
        once, twice = (self.planar(elbow=elbow)["singularity_margin"] for elbow in (1e-6, 2e-6))
        self.assert_close(twice / once, 2, 1e-5)
        words = ["momentum", "planar.pf", "--joints", "a,b", "--body", "tool", "--set", "elbow=0"]
        self.assertIn("this is a dynamic singularity", self.succeed(*words).stdout)

    def test_a_singularity_is_seen_under_redundant_position_constraints(self):
        text = PLANAR + "coord p[3]\nbody load(mass = 9, center = p)\nconstraint p = center(tool)\n"
        model = self.write("held.pf", text + "constraint 2*p = 2*center(tool)\n")
        answer = self.answer("momentum", model, "--joints", "a,b", "--body", "load", "--set", "elbow=0")
        self.assertEqual((answer["ranks"]["jacobian"], answer["generic_rank"]), (1, 2))

    def test_more_joints_than_a_plane_has_directions_are_no_singularity(self):
        text = PLANAR + "coord c\nbody rotor(mass = 1, inertia = 1, center = [x, y, 0], rotation = rotz(theta + c))\n"
        answer = self.answer("momentum", self.write("three.pf", text), "--joints", "a,b,c", "--body", "tool")
        self.assertEqual((answer["ranks"]["jacobian"], answer["generic_rank"]), (2, 2))
        self.assertGreater(answer["singularity_margin"], 0.05)

    def test_joints_that_are_tied_or_too_few_are_named(self):
        tied = self.write("tied.pf", PLANAR + "constraint gear: b' = 2*a'\n")
        self.refuse(1, "'a' and 'b' cannot move at will under 'gear'", "momentum", tied, "--joints", "a,b")
        self.assert_close(self.answer("momentum", tied, "--joints", "a")["recoil"]["a'"]["b'"], 2)
        self.refuse(1, "'b' undetermined", "momentum", self.write("planar.pf", PLANAR), "--joints", "a")
        cruise = self.write("cruise.pf", PLANAR + "constraint cruise: a'^2 + b'^2 = 1\nguess a' = 1\n")
        self.refuse(1, "'cruise' is nonlinear", "momentum", cruise, "--joints", "a")

    def test_a_fixed_base_has_matrices_but_no_free_joints(self):
        self.refuse(1, "not free", "momentum", SERVICER)
        answer = self.answer("momentum", SERVICER, "--matrices-only")
        self.assert_close(answer["joints"]["wheel_y'"], [0, 0, 0, 0, 0.2, 0])

    def test_wrong_names_are_bad_usage(self):
        free = ["momentum", SERVICER, "--base", "free"]
        self.refuse(2, "did you mean 'elbow'", *free, "--joints", "elbov")
        self.refuse(2, "did you mean 'hand'", *free, "--body", "hands")
        self.refuse(2, "'elbow' is named twice", *free, "--joints", "elbow,elbow'")
        self.refuse(2, "empty", *free, "--joints", ",")
        self.refuse(1, "has none", "momentum", self.write("bare.pf", "coord x\nkinetic x'^2\n"))
