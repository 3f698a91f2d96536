"""Random mechanical systems, each fixed by a seed, and the text of one in any units and coordinates.

A system is written in plain quantities of about 1: coordinates x1, x2, ..., their speeds v1, v2, ..., attitudes R1, ...
with angular velocities w1, ... in body axes, and the time tau. A chart defines those from what the model declares.
"""

import math
import random
import re

import numpy as np

# Each is smooth everywhere, with slopes of about 1 at most.
SMOOTH = ["sin({} + {})", "cos({})*sin({})", "atan({} - {})", "tanh({})*cos({})", "sqrt(2 + {}^2 + sin({}))"]

LINEAR = ["position", "speed", "integrable", "rolling"]  # with no time, these do no work and have a growth vector
WORKLESS = [*LINEAR, "homogeneous"]
ANY = [*WORKLESS, "affine", "nonlinear", "acceleration"]


def numbers(values):
    return "[" + ", ".join(repr(float(value)) for value in values) + "]"


class System:
    """Row k of the constraints is led by coordinate k and reads no earlier one, so no motion meets a singular pose.

    `floats` puts everything on a free base, with only inner forces and constraints.
    """

    def __init__(self, seed, rows=ANY, timed=None, damped=None, floats=False):
        self.draws = draws = random.Random(seed)
        self.timed = draws.random() < 0.4 if timed is None else timed
        self.damped = draws.random() < 0.5 if damped is None else damped
        self.floats = floats
        self.shape_count = draws.randint(3, 6)
        self.count = self.shape_count + 3 * floats
        self.attitude_count = 1 if floats else draws.choice([0, 0, 1, 1, 2])
        self.row_count = draws.randint(0 if draws.random() < 0.1 else 1, self.shape_count - 2)
        self.x = np.array([self.number(0.8) for _ in range(self.count)])
        self.v = np.array([self.number(0.8) for _ in range(self.count)])
        self.turns = [[self.number(1.2) for _ in range(3)] for _ in range(self.attitude_count)]
        self.w = np.array([[self.number(0.8) for _ in range(3)] for _ in range(self.attitude_count)])
        self.gravity = [0, 0, 0] if floats else [self.number(1) for _ in range(3)]
        self.rows = [self.row(k, draws.choice(rows)) for k in range(1, self.row_count + 1)]
        self.rows += self.redundant_rows()
        self.bodies = self.shape_bodies() + [self.turning_body(k) for k in range(1, self.attitude_count + 1)]
        self.potential = " + ".join(f"{self.size()}*x{i}^2/2 + {self.term(0.5)}" for i in self.shapes())
        self.damping = [self.size() / 2 * self.damped for _ in self.shapes()]
        self.loads = np.zeros(self.count + 3 * self.attitude_count)  # constant, along each of `speeds`
        self.spring_loads = 0 * self.loads  # more, times the parameter `stiffness`

    def take_state(self, values):
        """From the outputs x and v of any chart."""
        self.x, turns = np.split(vector(values, "x"), [self.count])
        self.v, w = np.split(vector(values, "v"), [self.count])
        self.w, self.turns = w.reshape(-1, 3), []
        for first, second in turns.reshape(-1, 3, 2).transpose(0, 2, 1):
            sines = first[1], -first[2], second[2]
            cosines = first[0], math.hypot(*first[:2]), np.cross(first, second)[2]
            self.turns.append(np.arctan2(sines, cosines).tolist())

    def shapes(self):
        return range(1, self.shape_count + 1)

    def speeds(self):
        axes = [f"w{k}[{axis}]" for k in range(1, self.attitude_count + 1) for axis in (1, 2, 3)]
        return [f"v{i}" for i in range(1, self.count + 1)] + axes

    def number(self, size):
        return round(size * self.draws.choice([-1, 1]) * self.draws.uniform(0.2, 1), 3)

    def size(self):
        return round(self.draws.uniform(0.5, 2), 3)

    def term(self, size, first=1, timed=True):
        names = [f"x{i}" for i in range(first, self.shape_count + 1)]
        others = names + ["tau"] * (2 * (self.timed and timed))
        if self.attitude_count and not self.floats:
            others.append(f"R1[{self.draws.randint(1, 3)}, {self.draws.randint(1, 3)}]")
        form = self.draws.choice(SMOOTH).format(self.draws.choice(names), self.draws.choice(others))
        return f"{self.number(size)}*{form}"

    def row(self, k, kind):
        """Its level, as the number of derivatives that it lacks, and its left side."""
        a, b = (f"v{i}" for i in self.draws.sample(range(k + 1, self.shape_count + 1), 2))
        first, second, factor = self.term(0.8, k + 1), self.term(0.8, k + 1), f"(1 + {self.term(0.2)})"
        linear = f"{factor}*v{k} + {first}*{a} + {second}*{b}"
        if kind == "rolling" and self.attitude_count and not self.floats:
            return 1, f"v{k} + dot(R{self.attitude_count}*w{self.attitude_count}, [{first}, 0.5, {second}])"
        return {
            "position": (2, f"x{k} + {first} + {second}"),
            "integrable": (1, f"{factor}*T*(x{k} + {first} + {second})'"),
            "homogeneous": (1, f"{linear} + 0.1*norm([{', '.join(self.speeds()[: self.shape_count])}])"),
            "affine": (1, f"{linear} + {self.term(0.5)}"),
            "nonlinear": (1, f"{linear} + 0.2*v{k}^3 + 0.4*sin({a}*{b})"),
            "acceleration": (0, f"T*v{k}' + {first}*T*{a}' + {second}*{b}"),
        }.get(kind, (1, linear))

    def redundant_rows(self):
        """Combinations of rows of one level, with factors that vary."""
        rows = []
        while self.rows and self.draws.random() < 0.35:
            i, j = (self.draws.randrange(self.row_count) for _ in range(2))
            j = j if self.rows[j][0] == self.rows[i][0] else i
            rows.append((self.rows[i][0], f"(2 + {self.term(0.2)})*r{i + 1} + {self.term(0.2)}*r{j + 1}"))
        return rows

    def inertia(self):
        a, b, c = (self.size() / 4 for _ in range(3))
        d = self.number(0.05)
        return f"[[{b + c}, {d}, 0], [{d}, {a + c}, 0], [0, 0, {a + b}]]"

    def placed(self, center, rotation):
        if not self.floats:
            return center, rotation
        n = self.shape_count
        return f"([x{n + 1}, x{n + 2}, x{n + 3}] + R1*{center})", f"R1*{rotation}"

    def shape_bodies(self):
        """One that slides or turns with each coordinate. The first may have no mass, if a constraint leads it."""
        bodies, chain = [], "rotz(0.3)"
        for i in self.shapes():
            if i == 1 and self.rows and self.draws.random() < 0.25:
                continue
            later = min(i + 1, self.shape_count)
            if self.draws.random() < 0.5:
                chain += f"*rot{self.draws.choice('xyz')}(x{i})"
                center, rotation = f"({chain}*[0.5, {self.number(0.5)}, {self.term(0.3)}])", chain
            else:
                center = f"[x{i} + {self.term(0.2, later)}, {self.term(1)}, {self.term(1)}]"
                rotation = f"rot([1, 2, {self.number(2)}], {self.term(1)})"
            bodies.append((self.size(), self.inertia(), *self.placed(center, rotation)))
        return bodies

    def turning_body(self, k):
        center = f"(R{k}*[{self.number(0.5)}, {self.number(0.5)}, 0.2] + [{self.term(0.5)}, 0, 0])"
        pose = self.placed("[0.1, 0, 0.2]", "rotx(0.4)") if self.floats else (center, f"R{k}")
        return self.size(), self.inertia(), *pose


class Chart:
    """Units and coordinates. With no seed they are the plain ones.

    X[i] = offset + unit*y[i], and x[i] = bend(y[i]) + shear*sin(y[j] + pace*tau) for some j < i. An attitude is turned
    on both sides, or becomes three angles. Each constraint has a factor, and the world's origin is far away.
    """

    def __init__(self, system, seed=None, farthest=1e4, moves=False):
        draws = random.Random(f"chart {seed}")
        self.system, self.is_plain = system, seed is None

        def power(low, high):
            return 1.0 if self.is_plain or draws.random() < 0.15 else float(f"{10 ** draws.uniform(low, high):.3g}")

        def either(value):
            return 0.0 if self.is_plain or draws.random() < 0.4 else value * draws.choice([-1, 1])

        self.length, self.mass, self.time = power(-6, 6.5), power(-6, 6), power(-3, 5)
        self.origin = [either(power(0, math.log10(farthest))) for _ in range(3)]
        self.units = [draws.choice([self.length, 1.0, power(-6, 6.5)]) for _ in range(system.count)]
        self.offsets = [either(power(0, math.log10(farthest))) for _ in range(system.count)]
        self.bends = [either(0.5) for _ in range(system.count)]
        self.shears = [
            (either(0.7) * (i > 0), draws.randrange(max(i, 1)), either(moves * 0.8)) for i in range(system.count)
        ]
        self.by_angles = [bool(either(1)) and draws.random() < 0.6 for _ in system.turns]
        self.factors = [power(-6, 6) for _ in system.rows]
        self.order = list(range(system.count))
        if not self.is_plain:
            draws.shuffle(self.order)
        self.magnification = 1 + max(map(abs, self.offsets))  # of rounding, by the offsets

    def coordinate_lines(self):
        system, y, rates = self.system, [], []
        lines = ["coord " + ", ".join(f"X{i + 1}" for i in self.order)]
        for i, (unit, offset, bend) in enumerate(zip(self.units, self.offsets, self.bends, strict=True)):
            shear, j, pace = self.shears[i]
            bent = system.x[i] - (shear * math.sin(y[j]) if shear else 0)
            bent_rate = system.v[i] - (shear * math.cos(y[j]) * (rates[j] + pace) if shear else 0)
            y.append(math.sinh(bend * bent) / bend if bend else bent)
            rates.append(bent_rate * math.cosh(bend * bent))
            n = i + 1
            straight = f"log({bend}*y{n} + sqrt(1 + ({bend}*y{n})^2))/{bend}" if bend else f"y{n}"
            lines += [
                f"let y{n} = (X{n} - {offset * unit!r})/{unit!r}",
                f"let x{n} = {straight}" + (f" + {shear}*sin(y{j + 1} + {pace}*tau)" if shear else ""),
                f"let v{n} = T*x{n}'",
                f"guess X{n} = {float(offset * unit + unit * y[i])!r}, X{n}' = {float(unit * rates[i] / self.time)!r}",
            ]
        return lines

    def attitude_lines(self, k):
        a, b, c = self.system.turns[k - 1]
        start, w = f"rotz({a})*roty({b})*rotx({c})", self.system.w[k - 1] / self.time
        if self.by_angles[k - 1]:
            lines = [f"coord A{k}[3]", f"let R{k} = {start}*rotx(A{k}[1])*roty(A{k}[2])*rotz(A{k}[3])"]
            lines.append(f"guess A{k}' = {numbers(w)}")
        elif self.is_plain:
            lines = [f"attitude R{k}", f"guess R{k} = {start}"]
            lines += [f"guess R{k}.w{axis} = {float(speed)!r}" for axis, speed in zip("xyz", w, strict=True)]
        else:
            lines = [f"attitude A{k}", f"let R{k} = rotx(2)*A{k}*rotz(pi/2)"]
            lines.append(f"guess A{k} = rotx(-2)*{start}*rotz(-pi/2)")
            lines += [f"guess A{k}.w{axis} = {float(s)!r}" for axis, s in zip("xyz", (-w[1], w[0], w[2]), strict=True)]
        return [*lines, f"let w{k} = T*transpose(R{k})*angvel(R{k})"]

    def body_lines(self, k, mass, inertia, center, rotation):
        """With the body's share of Gauss's function: Appell's energy of accelerations, less the work of its weight."""
        return [
            f"let c{k} = {center}",
            f"let Q{k} = {rotation}",
            f"body b{k}(mass = M*{mass}, inertia = M*L^2*{inertia}, center = L*(c{k} + far), rotation = Q{k})",
            f"let o{k} = T*transpose(Q{k})*angvel(Q{k})",
            f"let gauss{k} = {mass}*dot(T^2*c{k}''/2 - g, T^2*c{k}'') +",
            f"    dot(T*o{k}', {inertia}*o{k}'*T/2 + cross(o{k}, {inertia}*o{k}))",
        ]

    def text(self, outputs=""):
        """Each input `push[i]` is one more load, which Gauss's function leaves out."""
        system = self.system
        speeds, attitudes = system.speeds(), range(1, system.attitude_count + 1)
        lines = [f"param L = {self.length!r}, M = {self.mass!r}, T = {self.time!r}, stiffness = 1"]
        lines += ["let tau = t/T", "let E = M*L^2/T^2", f"let far = {numbers(self.origin)}"]
        lines += [f"input push = {numbers(0 * system.loads)}"]
        lines.append(f"let load = push + {numbers(system.loads)} + stiffness*{numbers(system.spring_loads)}")
        lines += self.coordinate_lines() + [line for k in attitudes for line in self.attitude_lines(k)]
        lines += [f"let g = {numbers(system.gravity)}", "gravity g*L/T^2"]
        lines += [line for k, body in enumerate(system.bodies, 1) for line in self.body_lines(k, *body)]
        lines += [f"let V = stiffness*({system.potential})", "potential E*V"]
        lines += [f"dissipation E/T*{d}*v{i}^2/2" for i, d in enumerate(system.damping, 1) if d]
        lines += [f"force [E*load[{i}]] at [x{i}]" for i in range(1, system.count + 1)]
        for k in attitudes:
            axes = ", ".join(f"load[{system.count + 3 * k - 2 + axis}]" for axis in range(3))
            lines.append(f"torque E*R{k}*[{axes}] on R{k}")
        for k, ((_, row), factor) in enumerate(zip(system.rows, self.factors, strict=True), 1):
            lines += [f"let r{k} = {row}", f"constraint row{k}: {factor!r}*r{k} = 0"]
        positions = [f"x{i}" for i in range(1, system.count + 1)]
        positions += [f"R{k}[{i}, {j}]" for k in attitudes for i in (1, 2, 3) for j in (1, 2)]
        shares = [f"gauss{k}" for k in range(1, len(system.bodies) + 1)] + ["T^2*V''"]
        shares += [f"{d}*v{i}*T*v{i}'" for i, d in enumerate(system.damping, 1) if d]
        residuals = ["0"] + [f"T^{level}*r{k}" + "'" * level for k, (level, _) in enumerate(system.rows, 1)]
        known = {
            "x": f"[{', '.join(positions)}]",
            "v": f"[{', '.join(speeds)}]",
            "a": f"T*[{', '.join(speeds)}]'",
            "gauss": " + ".join(shares),
            "residual": f"[{', '.join(residuals)}]",
            "energy": "energy()/E",
            "momentum": "momentum()*T/(M*L)",
            "spin": "(angular_momentum() - cross(L*far, momentum()))*T/(M*L^2)",
        }
        return "\n".join(lines + [f"output {name} = {known[name]}" for name in outputs.split()]) + "\n"


def vector(values, name):
    """The elements of an output, from values by name."""
    return np.array([value for key, value in values.items() if re.fullmatch(rf"{name}(\[\d+\])?", key)])
