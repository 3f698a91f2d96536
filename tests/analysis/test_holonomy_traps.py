"""Where the points that holonomy takes could mislead it. The growth vectors are those of the Heisenberg system."""

from program import ProgramTest


class Traps(ProgramTest):
    def holonomy(self, text):
        return self.answer("holonomy", self.write("model.pf", text))

    def test_a_start_beside_another_branch_is_judged_on_its_own(self):
        answer = self.holonomy("coord x, y, z, w\nconstraint x*y = 0\nconstraint z' = x*w'\ninit x = 0.01, y = 0")
        self.assertEqual(answer["growth"], [2, 3])

    def test_coordinates_with_no_digits_left_are_too_close_to_call(self):
        for row in ("cos(y)*z' = sin(y)*x'", "z' = (y - far)^2*x'"):
            near, far = (f"param far = {y}\ncoord x, y, z\nconstraint {row}\ninit y = far" for y in (1e9, 1e14))
            self.assertEqual(self.holonomy(near)["verdict"], "nonholonomic")
            self.assertEqual(self.holonomy(far)["verdict"], "too close to call")

    def test_a_switch_that_no_point_passed_is_warned_of(self):
        answer = self.holonomy("coord x, y, z\nconstraint z' = max(y - 5, 0)*x'")
        self.assertIn("switch", answer["warnings"][0])

    def test_check_says_which_constraints_are_affine(self):
        rows = ["y' = x", "z' = y*x'", "w'^2 = 1", "x = sin(t)"]
        text = "coord x, y, z, w\nguess w' = 1\n" + "".join(f"constraint {row}\n" for row in rows)
        constraints = self.answer("check", self.write("model.pf", text))["constraints"]
        self.assertEqual([each["affine"] for each in constraints], [True, False, False, False])
