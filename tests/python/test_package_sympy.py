"""from_sympy, against SymPy's own LagrangesMethod and evalf, and closed forms."""

import pickle
import unittest

import numpy as np
import sympy as sp
from numpy.testing import assert_allclose
from sympy.physics import mechanics as me

import pfaff

t = me.dynamicsymbols._t
x, y, theta = me.dynamicsymbols("x y theta")
m, k = sp.symbols("m k")
FREE = x.diff(t) ** 2 / 2


class Mechanics(unittest.TestCase):
    def test_a_pushed_sleigh_agrees_with_lagranges_method(self):
        ground, origin = me.ReferenceFrame("N"), me.Point("O")
        frame = ground.orientnew("B", "Axis", (theta, ground.z))
        origin.set_vel(ground, 0)
        center = origin.locatenew("C", x * ground.x + y * ground.y + frame.x / 2)
        center.set_vel(ground, center.pos_from(origin).dt(ground))
        body = me.RigidBody("sleigh", center, frame, m, (me.inertia(frame, 0, 0, k), center))
        lagrangian, q = me.Lagrangian(ground, body), [x, y, theta]
        blade = sp.Matrix([y.diff(t) * sp.cos(theta) - x.diff(t) * sp.sin(theta)])
        loads = [(center, 2 * ground.y + frame.x), (frame, -theta.diff(t) * ground.z)]
        state = {x.diff(t): 3 * np.cos(0.4), y.diff(t): 3 * np.sin(0.4), theta.diff(t): 2, x: 0, y: 0, theta: 0.4}
        values = {m: 2, k: 0.3}

        model = pfaff.from_sympy(
            lagrangian, q, constraints=blade, forces=loads, frame=ground, parameters=values, init=state
        )
        method = me.LagrangesMethod(lagrangian, q, forcelist=loads, frame=ground, nonhol_coneqs=blade)
        method.form_lagranges_equations()
        mass, force = (me.msubs(each, state | values) for each in (method.mass_matrix_full, method.forcing_full))
        expected = np.linalg.solve(np.array(mass, float), np.array(force, float))[3:6, 0]
        assert_allclose(pickle.loads(pickle.dumps(model)).start().accelerations, expected, rtol=1e-12)

    def test_plain_functions_of_any_time_with_inputs_and_named_constraints(self):
        s = sp.Symbol("s")
        a, b, u = (sp.Function(name)(s) for name in "abu")
        model = pfaff.from_sympy(
            (a.diff(s) ** 2 + b.diff(s) ** 2) / 2,
            [a, b],
            constraints={"gear": sp.Eq(b, 2 * a)},
            forces={a: u},
            dissipation=k * a.diff(s) ** 2 / 2,
            parameters={m: 3, k: 2 * m},
            inputs={u: 11 + s},
            init={a.diff(s): 1},
            outputs={"jerk": u.diff(s), "both": [a.diff(s, 2), sp.Derivative(a * s + b, s)]},
        )
        result = model.eval()
        assert_allclose([result[name] for name in ("both[1]", "both[2]", "jerk", "multiplier.gear")], [1, 2, 1, 2])
        self.assertAlmostEqual(model.replace(m=0).eval()["a''"], 11 / 5, 14)


class Translation(unittest.TestCase):
    def test_each_function_agrees_with_evalf(self):
        names = "sin cos tan asin acos atan sinh cosh tanh exp sign floor ceiling Abs sec csc cot sech csch coth"
        cases = [getattr(sp, name)(x) for name in names.split()]
        cases += [
            sp.log(x + 1),
            sp.sqrt(x + 1),
            1 / sp.sqrt(x + 1),
            (x + 1) ** sp.Rational(-3, 7),
            x**-3,
            2**x,
            -(x**2),
        ]
        cases += [sp.atan2(x, -2), sp.Mod(x, 0.25), sp.Min(x, x**2, 0.1), sp.Max(x, -x), sp.Heaviside(x, 0)]
        cases += [sp.asec(x + 2), sp.acsc(x + 2), sp.pi * x + sp.E + sp.GoldenRatio, x / 3 - sp.Integer(10) ** 30]
        cases += [sp.Piecewise((1, (x > 0) & (x**2 <= 1)), (2, (x >= 5) | (x < -0.1)), (3, True))]
        now = pfaff.from_sympy(FREE, [x], outputs={"f": cases}, init={x: 0.5}).start()
        for value in (0.6, -0.3, -0.05):
            now["x"] = value
            assert_allclose(now.outputs, [float(case.subs(x, value)) for case in cases], rtol=1e-14)

    def test_odd_names_stay_text(self):
        odd = [r"\theta_{1}", "a b # c", "x'", "sin", "if", "_0", "{0}<cos>", "λ", 'q"[1]', "mass"]
        symbols = [sp.Symbol(name) for name in odd]
        q = sp.Function(r"\phi(1), z")(t)
        force = sp.sin(sum(symbols)) + sp.Piecewise((1, q > -1), (0, True))
        model = pfaff.from_sympy(q.diff(t) ** 2 / 2, [q], forces={q: force}, parameters=dict.fromkeys(symbols, 0.1))
        self.assertEqual((model.names.parameters, model.names.coordinates), (tuple(odd), (q.name,)))
        for name in odd:
            self.assertAlmostEqual(model.replace({name: 1.1}).eval()[f"{q.name}''"], np.sin(2) + 1, 14)

    def test_shared_terms_are_written_once(self):
        expression, expected = x, 0.5
        for _ in range(12):  # 4096 leaves as a tree
            expression = sp.Add(sp.sin(expression, evaluate=False), sp.cos(expression, evaluate=False), evaluate=False)
            expected = np.sin(expected) + np.cos(expected)
        model = pfaff.from_sympy(FREE, [x], outputs={"f": expression}, init={x: 0.5})
        self.assertAlmostEqual(model.eval()["f"], expected, 14)
        self.assertEqual(model.text.count("sin"), 12)

    def test_what_cannot_be_translated_is_refused_by_name(self):
        for term, words in (
            (sp.besselj(0, x), "besselj"),
            (m * x, "translate m: it has no value"),
            (y * x, r"y\(t\): it is neither"),
            (sp.Function("sin")(x), "it is neither"),
            (x.subs(t, t - 1), r"x\(t - 1\)"),
            (sp.I * x, "translate I"),
            (sp.Integral(x, t), "Integral"),
            (sp.Piecewise((x, x > 0)), "last condition"),
            (sp.Piecewise((x, sp.Eq(x, 1)), (0, True)), "Equality"),
            (sp.Derivative(sp.sin(x), x), "doit"),
        ):
            with self.subTest(words), self.assertRaisesRegex(pfaff.InputError, words):
                pfaff.from_sympy(FREE + term, [x])
        for parameters, words in (
            ({sp.Symbol("a`\nb"): 1}, "backquote"),
            ({sp.Symbol("x"): 1}, "two things are called 'x'"),
            ({sp.Symbol("pi"): 1}, "reserved"),
            ({m: "1 + 1"}, "not a SymPy expression"),
        ):
            with self.subTest(words), self.assertRaisesRegex(pfaff.InputError, words):
                pfaff.from_sympy(FREE, [x], parameters=parameters)
