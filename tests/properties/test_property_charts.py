"""A change of units and coordinates changes no answer. What is expected is the answer in the plain ones."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from seeded import PropertyTest, seeded
from systems import LINEAR, WORKLESS, Chart, System, vector

ROUNDING = 1e-11
TOLERANCE = 1e-12  # of a run's steps
DRIFT = 1e-9
ROOTS = 1e-9


class Charts(PropertyTest):
    @seeded(20, also=(110, 170))
    def test_redundant_rows_do_not_move_the_start(self, seed):
        """Off the surface they seem independent, and can lead Newton's method far astray."""
        for system in (System(seed), System(seed, WORKLESS, timed=False, damped=False)):
            redundant = self.load(Chart(system), "x v").eval().values
            del system.rows[system.row_count :]
            plain = self.load(Chart(system), "x v").eval().values
            for name in "xv":
                self.assert_same(vector(redundant, name), vector(plain, name), DRIFT, name)

    @seeded(40)
    def test_accelerations_and_rank_stay(self, seed):
        system = self.consistent(System(seed))
        chart = Chart(system, seed, farthest=1e6, moves=True)
        plain, other = (self.load(each, "x v a").eval() for each in (Chart(system), chart))
        self.assertEqual((plain.rank, other.rank), (system.row_count, system.row_count))
        for name in "xva":
            self.assert_same(
                vector(other.values, name), vector(plain.values, name), ROUNDING, name, chart.magnification
            )

    @seeded(25)
    def test_the_motion_stays(self, seed):
        system = self.consistent(System(seed))
        chart = Chart(system, seed, moves=True)
        plain, other = (self.load(c, "x v").simulate(c.time, tol=TOLERANCE).values for c in (Chart(system), chart))
        for name in "xv":
            self.assert_same(vector(other, name), vector(plain, name), DRIFT, name, chart.magnification)

    @seeded(40)
    def test_the_growth_vector_stays(self, seed):
        system = self.consistent(System(seed, [*LINEAR, "affine"]))
        plain, other = (self.load(chart).holonomy().to_dict() for chart in (Chart(system), Chart(system, seed)))
        self.assertTrue(plain["complete"])
        for key in ("verdict", "growth", "complete", "integrable", "constraints"):
            self.assertEqual(other[key], plain[key], key)

    def resting(self, seed, damped=None):
        """Loads leave only a force that the constraints take up."""
        system = self.consistent(System(seed, LINEAR, timed=False, damped=damped))
        system.v, system.w = 0 * system.v, 0 * system.w
        model = self.load(Chart(system))
        slack, taut = (model.replace(stiffness=value).start().terms() for value in (0, 1))
        system.loads = slack.A.T @ np.random.default_rng(seed).uniform(-0.5, 0.5, len(slack.A)) - slack.F
        system.spring_loads = slack.F - taut.F
        return system

    def assert_same_stability(self, other, plain, chart):
        for key in ("verdict", "manifold_dim", "zero_roots"):
            self.assertEqual(getattr(other, key), getattr(plain, key), key)
        roots = other.eigenvalues * chart.time
        order = linear_sum_assignment(abs(plain.eigenvalues[:, None] - roots))[1]
        self.assert_same(roots[order], plain.eigenvalues, ROOTS, "the eigenvalues", chart.magnification)

    @seeded(40)
    def test_eigenvalues_stay(self, seed):
        system = self.resting(seed)
        chart = Chart(system, seed)
        plain, other = (self.load(each, "x").stability() for each in (Chart(system), chart))
        self.assert_same(vector(other.values, "x"), vector(plain.values, "x"), ROOTS, "the rest", chart.magnification)
        self.assert_same_stability(other, plain, chart)

    @seeded(25, also=(55, 60, 86, 105, 150, 313, 450))
    def test_a_rest_is_found_from_beside_it(self, seed):
        """Which point of a manifold is nearest depends on the chart, so the plain one judges the point found."""
        system = self.resting(seed)
        system.x, system.v = system.x + 1e-3 * np.cos(np.arange(system.count)), system.v + 1e-3
        chart = Chart(self.consistent(system), seed)
        other = self.load(chart, "x v a").stability()
        text = self.text
        self.assert_small(vector(other.values, "a"), ROUNDING, "the accelerations", chart.magnification)
        self.assert_small(vector(other.values, "v"), ROUNDING, "the speeds", chart.magnification)
        system.take_state(other.values)
        plain, self.text = self.load(Chart(system)).stability(), text
        self.assert_same_stability(other, plain, chart)

    @seeded(2, also=(24, 621))
    def test_boundaries_of_stability_stay(self, seed):
        """The loads grow with the stiffness of the springs, so the rest stays where it is."""
        system = self.resting(seed, damped=True)
        chart = Chart(system, seed, farthest=100)
        plain, other = (self.load(c).stability(vary={"stiffness": (0.2, 12, 14)}) for c in (Chart(system), chart))
        lists = [answer.to_dict()["boundaries"] for answer in (other, plain)]
        self.assertEqual(*([(b["kind"], b["before"], b["after"]) for b in each] for each in lists))
        self.assert_same(*([b["at"] for b in each] for each in lists), ROOTS, "the boundaries", chart.magnification)

    @seeded(6)
    def test_floquet_multipliers_of_a_rest_are_the_exponentials_of_its_roots(self, seed):
        system = self.resting(seed)
        chart = Chart(system, seed, farthest=100)
        plain = self.load(Chart(system)).stability()
        expected = np.exp(np.append(plain.eigenvalues, np.zeros(plain.manifold_dim)))
        multipliers = self.load(chart).stability(period=chart.time).floquet
        # Multipliers crowd at 1, where they are more sensitive than their polynomial is.
        self.assert_same(np.poly(multipliers), np.poly(expected), ROOTS, "the polynomial", chart.magnification)
