"""A pendulum fires the same events on a constraint as in its one angle, where nothing is projected."""

import os
import random

from seeded import PropertyTest, seeded

import pfaff

DRIFT = 1e-6  # ten thousand steps, each good to 1e-10
WAYS = [{"tol": 1e-10}, {"step": 0.002}] + [{"tol": 1e-10, "method": "bdf"}] * bool(os.environ.get("PFAFF_WITH_CVODE"))

FORCES = ["0.3*side", "0.3*side + 0.1*abs(x - 0.1)", "0.2*side + if(x > 0.2, 0.2, 0)", "0.2*side - 0.3*max(0, x')*x'"]
ON_POSITIONS = ["x - {c}", "y + 0.95 + {c}/10", "sign(x - {c})", "floor((5 + {c})*x) - 0.5", "abs(x) - 0.2 - {c}/3"]
ON_SPEEDS = ["x' - {c}", "x + (0.6 + {c})*y'", "x*x' - {c}/6"]

ANGLE = "coord q\nlet x = sin(q), y = -cos(q)\ninit q = a\n"
POINT = "coord x, y\nconstraint x^2 + y^2 = 1\ninit x = sin(a), y = -cos(a)\n"
ATTITUDE = "attitude R\nlet x = R[2, 1], y = -R[1, 1]\nconstraint [R[1, 3], R[2, 3]] = 0\ninit R = rotz(a)\n"

PENDULUM = """param side = 0, n = 0, m = 0
kinetic (x'^2 + y'^2)/2
potential 3*y
force [-y, x]*({force}) at [x, y]
when {relay} < 0: side = 1, n = n + 1
when {relay} > 0: side = -1, n = n + 1
when {counter} < 0: m = m + 1
when {counter} > 0: m = m + 1
output switches = n, passes = m, across = x
"""


class Events(PropertyTest):
    @seeded(20, also=(931, 2870))
    def test_constraints_change_no_count_of_events(self, seed):
        draws = random.Random(seed)
        relay, counter = (
            draws.choice(forms).format(c=f"({draws.uniform(-0.3, 0.3):.3f})")
            for forms in (ON_POSITIONS, ON_POSITIONS + ON_SPEEDS)
        )
        start = f"param a = {draws.uniform(0.6, 1.2):.3f}\n"
        rest = PENDULUM.format(force=draws.choice(FORCES), relay=relay, counter=counter)
        expected = pfaff.loads(start + ANGLE + rest).simulate(20, tol=1e-12).values
        self.text = start + draws.choice([POINT, ATTITUDE]) + rest
        for way in WAYS:
            got = pfaff.loads(self.text).simulate(20, **way).values
            self.assertEqual((got["switches"], got["passes"]), (expected["switches"], expected["passes"]), way)
            self.assert_same(got["across"], expected["across"], DRIFT, f"x with {way}")
