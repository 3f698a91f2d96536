"""SymPy's expressions in the model language.

Each distinct subexpression becomes one `let`, so the text grows with the expression's graph, not with its tree, and
nothing nests.
"""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any, NoReturn

import sympy
from sympy.core.function import AppliedUndef
from sympy.physics.mechanics import Point, ReferenceFrame

from pfaff._errors import InputError

# SymPy's name for a function, and its form here. <f> marks a built-in, whose name the user's names may hide.
_FORMS = {
    **{
        name: f"<{name}>({{0}})"
        for name in ("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "exp", "log", "sign", "floor")
    },
    "Abs": "<abs>({0})",
    "atan2": "<atan2>({0}, {1})",
    "Mod": "<mod>({0}, {1})",
    "ceiling": "-<floor>(-{0})",
    "sec": "1/<cos>({0})",
    "csc": "1/<sin>({0})",
    "cot": "<cos>({0})/<sin>({0})",
    "sech": "1/<cosh>({0})",
    "csch": "1/<sinh>({0})",
    "coth": "1/<tanh>({0})",
    "asec": "<acos>(1/{0})",
    "acsc": "<asin>(1/{0})",
    "Heaviside": "<if>({0} > 0, 1, <if>({0} < 0, 0, {1}))",
    "StrictLessThan": "{0} < {1}",
    "LessThan": "{0} <= {1}",
    "StrictGreaterThan": "{0} > {1}",
    "GreaterThan": "{0} >= {1}",
    "Not": "(not {0})",
    # Every value here is real.
    "re": "{0}",
    "conjugate": "{0}",
    "UnevaluatedExpr": "{0}",
}
_ARITIES = {"atan2": 2, "mod": 2, "min": 2, "max": 2, "if": 3}
_BUILT_IN = re.compile(r"<(\w+)>")
_RESERVED = ("t", "pi", "deg")
_MOST_SHOWN = 80  # characters of an expression, in a message


def _refuse(expression: Any, reason: str) -> NoReturn:
    shown = str(expression)
    raise InputError(f"cannot translate {shown[:_MOST_SHOWN]}{'...' * (len(shown) > _MOST_SHOWN)}: {reason}")


def _expression(value: Any) -> Any:
    """Strict, since SymPy would run a string as code."""
    try:
        return sympy.sympify(value, strict=True)
    except sympy.SympifyError:
        _refuse(repr(value), "it is not a SymPy expression or a number")


def _quoted(name: str) -> str:
    if not isinstance(name, str) or not name or "`" in name or not name.isprintable():
        raise InputError(f"{name!r} cannot be a name, which is printable text without a backquote")
    return f"`{name}`"


def _number(value: Any) -> str:
    try:
        number = float(value)
    except (TypeError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        _refuse(value, "it is not a finite real number")
    return repr(number) if number >= 0 else f"({number!r})"


def _is_function_of_time(expression: Any) -> bool:
    return isinstance(expression, AppliedUndef) and len(expression.args) == 1 and expression.args[0].is_Symbol


class Translation:
    """A model's text, statement by statement."""

    def __init__(self, coordinates: Iterable[Any], parameters: Mapping[Any, Any], inputs: Mapping[Any, Any]) -> None:
        self._coordinates = list(coordinates)
        if not self._coordinates:
            raise InputError("a model needs at least one coordinate")
        for function in (*self._coordinates, *inputs):
            if not _is_function_of_time(function) or function.args != self._coordinates[0].args:
                _refuse(function, "coordinates and inputs are functions of one time, such as dynamicsymbols gives")
        (self._time,) = self._coordinates[0].args
        for symbol in parameters:
            if not isinstance(symbol, sympy.Symbol) or symbol == self._time:
                _refuse(repr(symbol), "a parameter is a Symbol, other than the time")

        self._names = self._check_names([*parameters, *inputs, *self._coordinates])
        self._prefix = "_"  # of the names that are made up here
        while any(name.startswith(self._prefix) for name in self._names):
            self._prefix += "_"
        self._aliases: dict[str, str] = {}
        self._lines: list[str] = []
        self._known: dict[Any, str] = {self._time: "t", sympy.pi: "pi"}
        for word, definitions in (("param", parameters), ("input", inputs)):
            for variable, value in definitions.items():
                self._lines.append(f"{word} {_quoted(variable.name)} = {self._value(value)}")
                self._known[variable] = _quoted(variable.name)
        self._known |= {q: _quoted(q.name) for q in self._coordinates}
        self._lines.append("coord " + ", ".join(self._known[q] for q in self._coordinates))

    @staticmethod
    def _check_names(variables: list[Any]) -> set[str]:
        names: set[str] = set()
        for variable in variables:
            if variable.name in _RESERVED:
                _refuse(variable, f"the name {variable.name!r} is reserved")
            if variable.name in names:
                _refuse(variable, f"two things are called {variable.name!r}")
            names.add(variable.name)
        return names

    def finish(self) -> str:
        return "\n".join([*self._aliases.values(), *self._lines, ""])

    # Statements

    def add(self, word: str, expression: Any) -> None:
        if (value := self._value(expression)) != "0.0":
            self._lines.append(f"{word} {value}")

    def add_forces(self, forces: Mapping[Any, Any] | Iterable[tuple[Any, Any]], frame: Any) -> None:
        for target, force in forces.items() if isinstance(forces, Mapping) else forces:
            for coordinate, generalised in self._generalised(target, force, frame):
                self._lines.append(f"force {self._known[coordinate]} = {self._value(generalised)}")

    def _generalised(self, target: Any, force: Any, frame: Any) -> list[tuple[Any, Any]]:
        """Q = force · ∂(velocity)/∂q̇"""
        if not isinstance(target, Point | ReferenceFrame):
            if target not in self._coordinates:
                _refuse(target, "a force acts on a coordinate, a Point or a ReferenceFrame")
            return [(target, force)]
        if frame is None:
            _refuse(target, "a force on a Point or a ReferenceFrame needs the inertial frame, as frame=")
        velocity = target.vel(frame) if isinstance(target, Point) else target.ang_vel_in(frame)
        for function in velocity.to_matrix(frame).atoms(AppliedUndef):
            self._value(function)  # a speed of Kane's would otherwise make its force vanish
        return [(q, velocity.diff(q.diff(self._time), frame).dot(force)) for q in self._coordinates]

    def add_constraints(self, constraints: Iterable[Any] | Mapping[str, Any]) -> None:
        if isinstance(constraints, sympy.Expr | sympy.Equality) and not isinstance(constraints, sympy.MatrixBase):
            constraints = [constraints]
        if not isinstance(constraints, Mapping):
            constraints = {f"c{number}": each for number, each in enumerate(constraints, 1)}
        for name, constraint in constraints.items():
            self._lines.append(f"constraint {_quoted(name)}: {self._values(constraint)} = 0")

    def add_equations(self, word: str, equations: Mapping[Any, Any]) -> None:
        for left, right in equations.items():
            self._lines.append(f"{word} {self._value(left)} = {self._value(right)}")

    def add_outputs(self, outputs: Mapping[str, Any]) -> None:
        for name, expression in outputs.items():
            self._lines.append(f"output {_quoted(name)} = {self._values(expression)}")

    # Expressions

    def _values(self, given: Any) -> str:
        """A scalar, or the elements of a list or matrix as a vector. An equation stands for left minus right."""
        if isinstance(given, sympy.Equality):
            return f"{self._values(given.lhs)} - {self._values(given.rhs)}"
        if isinstance(given, list | tuple | sympy.MatrixBase):
            return f"[{', '.join(map(self._values, given))}]"
        return self._value(given)

    def _value(self, given: Any) -> str:
        """A name or a number that stands for a scalar, after the `let`s that it needs."""
        root = _expression(given)
        if not isinstance(root, sympy.Expr) or root.is_Matrix:
            _refuse(root, "a scalar expression is needed here")
        stack = [root]
        while stack:
            node = stack[-1]
            parts = [] if node in self._known else self._parts(node)
            if waiting := [part for part in parts if part not in self._known]:
                stack += reversed(waiting)
            elif stack.pop() not in self._known:
                self._known[node] = self._define(node, [self._known[part] for part in parts])
        return self._known[root]

    def _parts(self, node: Any) -> list[Any]:
        """What must have a name before `node` can. What has no translation is refused here."""
        kind = type(node).__name__
        if isinstance(node, sympy.Symbol):
            _refuse(node, "it has no value; give it one in parameters=, before any that uses it")
        if isinstance(node, AppliedUndef):
            _refuse(node, "it is neither a coordinate nor in inputs=. Write a speed as a coordinate's derivative")
        if isinstance(node, sympy.Derivative):
            if set(node.variables) != {self._time}:
                _refuse(node, "only a derivative by time may be left unevaluated; call doit()")
            return [node.expr]
        if isinstance(node, sympy.Piecewise):
            if node.args[-1].cond != sympy.true:
                _refuse(node, "its last condition must be True")
            return [part for pair in node.args for part in pair.args][:-1]
        if isinstance(node, sympy.Heaviside):
            return [node.args[0], node.args[1] if len(node.args) > 1 else sympy.S.Half]
        if node.is_Atom and isinstance(node, sympy.Expr):
            return []
        is_sympys = getattr(sympy, kind, None) is type(node)
        if not is_sympys or kind not in (*_FORMS, "Add", "Mul", "Pow", "Min", "Max", "And", "Or"):
            _refuse(node, f"the model language has no {kind}")
        if kind == "log" and len(node.args) > 1:
            _refuse(node, "write a logarithm to another base as a quotient")
        return list(node.args)

    def _define(self, node: Any, parts: list[str]) -> str:
        if not parts:
            return _number(node)
        if isinstance(node, sympy.Derivative):
            primed = parts[0] + "'" * node.derivative_count
            return primed if isinstance(node.expr, AppliedUndef) else self._let(primed)
        return self._let(_BUILT_IN.sub(self._built_in, _form(node, len(parts))).format(*parts))

    def _let(self, text: str) -> str:
        name = f"{self._prefix}{len(self._lines)}"
        self._lines.append(f"let {name} = {text}")
        return name

    def _built_in(self, match: re.Match[str]) -> str:
        name = match[1]
        if name not in self._names:
            return name
        arguments = ", ".join("abc"[: _ARITIES.get(name, 1)])
        self._aliases[name] = f"let {self._prefix}{name}({arguments}) = {name}({arguments})"
        return self._prefix + name


def _form(node: Any, count: int) -> str:
    """The text of a node, with {0}, {1}, ... for its parts."""
    kind, slots = type(node).__name__, [f"{{{i}}}" for i in range(count)]
    if kind in ("Add", "Mul"):
        return (" + " if kind == "Add" else "*").join(slots)
    if kind in ("And", "Or"):
        return f"({f' {kind.lower()} '.join(slots)})"
    if kind == "Pow":
        roots = {sympy.S.Half: "<sqrt>({0})", -sympy.S.Half: "1/<sqrt>({0})", sympy.S.NegativeOne: "1/{0}"}
        return roots.get(node.exp, "{0}^{1}")
    if kind in ("Min", "Max", "Piecewise"):
        text = slots.pop()
        while slots:
            last = slots.pop()
            text = (
                f"<if>({last}, {slots.pop()}, {text})" if kind == "Piecewise" else f"<{kind.lower()}>({last}, {text})"
            )
        return text
    return _FORMS[kind]
