"""A script written against release 1.0. It uses every public name and keyword, and is never changed.

Expected values are the closed forms in the models' comments.
"""

import math
import pickle
import tempfile
from pathlib import Path

import numpy as np
import sympy

import pfaff

HERE = Path(__file__).parent
scratch = tempfile.TemporaryDirectory()
OUT = Path(scratch.name)


def near(got, expected):
    np.testing.assert_allclose(got, expected, rtol=0, atol=1e-7)


def raised(kind, call):
    try:
        call()
    except kind as error:
        assert isinstance(error, pfaff.Error)
        return error
    raise AssertionError(f"no {kind.__name__}")


def watching(fraction):
    assert 0 <= fraction <= 1


# Models
assert int(pfaff.__version__.split(".")[0]) >= 1
cart = pfaff.load(path=HERE / "cart.pf", backend="auto")
assert isinstance(cart, pfaff.Model) and isinstance(cart.names, pfaff.Names)
names = cart.names
assert (names.t, names.coordinates, names.speeds, names.states) == (("t",), ("x", "y"), ("x'", "y'"), ("area",))
assert (names.parameters, names.inputs, names.enabled) == (("m", "k", "c", "g"), ("push",), ("enabled.rail",))
assert (names.accelerations[0], names.reactions[0], names.controls[0]) == ("x''", "reaction.x", "control.x")
assert (names.multipliers, names.outputs) == (("multiplier.rail",), ("position", "total"))
near(pfaff.loads(text=cart.text, path="copy.pf", backend="portable").eval()["x''"], -4)
near(pickle.loads(pickle.dumps(cart.replace({"x": 2}, push="6 + t"))).eval()["x''"], -5)
near(pfaff.load(HERE / "joints.urdf", base="free", gravity=(0, 0, -10)).eval()["base.z''"], -10)

# Commands
checked = cart.check(equations=True)
assert isinstance(checked, pfaff.Result) and checked.dof == checked.to_dict()["dof"] == 1 and checked.svg is None
assert "rail" in checked.equations and "rail" in str(checked)
near(cart.eval(terms=True).terms["F"], [-8, -20])

motion = cart.simulate(
    to="pi/4",
    every="pi/16",
    tol=1e-10,
    method="dop853",
    extra="reactions",
    show="x",
    csv=OUT / "a.csv",
    progress=watching,
)
assert isinstance(motion, pfaff.Motion) and "<svg" in motion.svg and "x" in motion
near(motion["x"], np.cos(2 * motion.t))
near(motion.coordinates[:, 0], motion.columns["x"])
near(motion.speeds[-1], [-2, 0])
near([motion.values["x"], motion["reaction.y"][0], motion.drift], [0, 20, 0])
assert motion.events == [] and not motion.stopped and motion.evaluations > 0
pushed = cart.simulate(1, step=0.001, controller=lambda now: {"push": 24}, control_period=0.5)
near(pushed.values["x"], 3 - 2 * math.cos(2))

runs = cart.sweep(
    to=1,
    vary={"g": [1, 2, 3], "x": pfaff.Uniform(low=1, high=2), "area": pfaff.Normal(mean=0, deviation=1)},
    table=HERE / "runs.csv",
    samples=4,
    seed=7,
    tol=1e-10,
    step=None,
    method="auto",
    extra="multipliers",
    threads=2,
    csv=OUT / "b.csv",
    restart=True,
    progress=watching,
)
assert isinstance(runs, pfaff.Sweep) and runs["x"].shape == (2, 3, 4) and runs.errors == {}
near(runs.columns["x"], runs.settings["x"] * np.cos(np.sqrt(runs["k"] / 2)))

assert pfaff.load(HERE / "skate.pf").holonomy(depth=3, progress=watching).growth.tolist() == [2, 3]
near(pfaff.load(HERE / "pair.pf").momentum(joints=["d"], body="hand", matrices_only=False).jacobian["d'"][0], 0.75)
watched = cart.monitor(
    data=HERE / "log.csv", constants="total", tol={"total": 100}, hold=1, release=0.5, progress=watching
)
assert watched.violations["rail"][0]["peak"] == 0.5 and cart.monitor(motion).violations == {"rail": []}

near(cart.replace(push=4).equilibria()["x"], 0.5)
assert cart.equilibria(trace={"push": (0, 8, 5)}, csv=OUT / "c.csv", progress=watching).branch
near(cart.stability(vary={"c": (-1, 2)}, threads=1, progress=watching).boundaries[0]["at"], 0)
damped = cart.replace(c=10)
near(sorted(damped.stability(push={"x'": 0.01}).eigenvalues.real), [-4, -1])
near(sorted(damped.stability(period=1).floquet.real), np.exp([-4, -1]))
linear = cart.linearize(states=["x", "x'"])
assert isinstance(linear, pfaff.Linearization)
assert (linear.states, linear.inputs, linear.outputs) == (["x", "x'"], ["push"], ["position", "total"])
for matrix, named, expected in zip(
    linear.matrices,
    (linear.A, linear.B, linear.C, linear.D),
    ([[0, 1], [-4, 0]], [[0], [0.5]], [[1, 0], [8, 0]], [[0], [0]]),
    strict=True,
):
    near([matrix, named], [expected, expected])

page = cart.report(
    path=None, to=1, tol=1e-8, step=None, method="auto", show="x", vary=None, period=None, push=None, threads=1
)
assert "cart.pf" in page.html
cart.export(kind="fmu", path=OUT / "d.fmu", name="wagon", pilot=1, fmi_version=2, sources_only=True, progress=watching)
assert sorted(path.name for path in OUT.iterdir()) == ["a.csv", "b.csv", "c.csv", "d.fmu"]
assert "\\begin{document}" in cart.export("latex").equations

# Workspaces
now = cart.start()
assert isinstance(now, pfaff.Workspace) and "x" in now
now.step(length=0.01)
now.advance(to=1, tol=1e-10, method="auto")
near([now.t, now["x"], *now.states], [1, math.cos(2), math.sin(2) / 2])
assert not now.stopped
now.restart()
near(now.rhs(t=0, y=now.y), [0, 0, -4, 0, 1])
now.coordinates, now.speeds, now.inputs, now.parameters = [0.5, 0], [0, 0], [10], [2, 8, 0, 10]
near(
    [*now.accelerations, *now.reactions, *now.controls, *now.multipliers, *now.outputs], [3, 0, 0, 20, 0, 0, 20, 0.5, 1]
)
terms = now.terms()
solution = pfaff.solve(M=terms.M, F=terms.F, A=terms.A, b=terms.b)
assert isinstance(terms, pfaff.Terms) and isinstance(solution, pfaff.Solution)
near([*solution.accelerations, *solution.reactions, *solution.multipliers, solution.rank], [3, 0, 0, 20, 20, 1])
near(now.forward(coordinates=[1, 0], speeds=[0, 0], inputs=[0]), [-4, 0])
near(
    now.batch(
        coordinates=[[1, 0], [2, 0]],
        speeds=[0, 0],
        inputs=[[0], [2]],
        t=[0, 1],
        states=[0],
        parameters=[2, 8, 0, 10],
        result="accelerations",
        out=np.empty((2, 2)),
        errors="nan",
        threads=None,
    ),
    [[-4, 0], [-7, 0]],
)
monitor = now.watch(constants=(), tol=1e-3, hold=1, release=1)
assert isinstance(monitor, pfaff.Monitor) and monitor.step() == []
now["y"] = 0.5
assert monitor.step() == ["rail"] and monitor.sizes == {"rail": 0.5}
monitor.restart(name="rail")

# SymPy: a knife edge pushed along its blade
t, m = sympy.symbols("t m")
x, y, u = (sympy.Function(name)(t) for name in "xyu")
translated = pfaff.from_sympy(
    lagrangian=m * (x.diff(t) ** 2 + y.diff(t) ** 2) / 2,
    coordinates=[x, y],
    constraints={"blade": y.diff(t)},
    forces={x: u},
    frame=None,
    dissipation=x.diff(t) ** 2 / 2,
    parameters={m: 2},
    inputs={u: 7},
    init={x.diff(t): 1},
    guess={y: 4},
    outputs={"height": y},
    backend="auto",
).eval()
near([translated["x''"], translated["height"]], [3, 4])

# Errors
bad = raised(pfaff.InputError, lambda: pfaff.loads("coord x\nkinetic y", path="text.pf"))
assert isinstance(bad, ValueError) and (bad.file, bad.line, bad.column) == ("text.pf", 2, 9) and "y" in bad.message
assert isinstance(raised(pfaff.UnknownNameError, lambda: now["no such name"]), KeyError)
assert isinstance(raised(pfaff.WriteError, lambda: cart.simulate(1, csv="/dev/null/file")), OSError)
ended = raised(pfaff.NoAnswerError, lambda: cart.replace(push="sqrt(1 - t)").simulate(2, every=0.25))
assert isinstance(ended, ArithmeticError) and ended.columns["t"][1] == 0.25
scratch.cleanup()
