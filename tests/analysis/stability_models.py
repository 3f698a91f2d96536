"""Models whose equilibria and roots are known in closed form, and what the tests of them share."""

from program import ROOT, ProgramTest

STABLE = "asymptotically stable"
CASES = ROOT / "tests" / "cases"
EXAMPLES = ROOT / "examples"
BICYCLE, CUP, RATTLEBACK = (EXAMPLES / f"{name}.pf" for name in ("bicycle", "cup", "rattleback"))
HOOP, PENDULUM, SLOPE = (CASES / "stability" / f"{name}.pf" for name in ("hoop", "pendulum", "sleigh_slope"))

# In the axes of the sleigh: m v' = m a w^2 - drag v + thrust, and (I + m a^2) w' = -m a v w - brake w + twist.
SLEIGH = """
param m = 2, I = 0.3, a = 0.4, v = 1.5, w = 0, drag = 0, brake = 0, thrust = 0, twist = 0, slope = 0
coord x, y, theta
let heading = [cos(theta), sin(theta), 0]
let blade = [x, y, 0]
gravity [slope, 0, 0]
body sleigh(mass = m, inertia = I, center = blade + a*heading, rotation = rotz(theta))
dissipation drag*dot(blade', blade')/2 + brake*theta'^2/2
force thrust*heading at blade
force theta = twist
constraint no_skid: dot(blade', cross([0, 0, 1], heading)) = 0
ignorable x, y, theta
init x = 0, y = 0, theta = 0, theta' = w, dot(blade', heading) = v
output speed = dot(blade', heading)
"""


def sets(*assignments):
    return [word for assignment in assignments for word in ("--set", assignment)]


def quadratic_roots(b, c):
    """Of p^2 + b p + c."""
    root = complex(b * b - 4 * c) ** 0.5
    return [(-b + root) / 2, (-b - root) / 2]


class StabilityTest(ProgramTest):
    def model(self, text):
        return self.write("model.pf", text)

    def assert_roots(self, got, expected, tolerance=1e-9):
        """In any order, each relative to the largest."""
        left = [complex(*root) for root in got]
        self.assertEqual(len(left), len(expected), got)
        for root in expected:
            nearest = min(left, key=lambda other, root=root: abs(other - root))
            self.assertLessEqual(abs(nearest - root), tolerance * max(map(abs, expected)), (got, expected))
            left.remove(nearest)

    def assert_boundaries(self, answer, expected, tolerance=1e-9):
        """`expected` has a place and a kind for each."""
        self.assertEqual(
            [b["kind"] for b in answer["boundaries"]], [kind for _, kind in expected], answer["boundaries"]
        )
        self.assert_close([b["at"] for b in answer["boundaries"]], [at for at, _ in expected], tolerance)
