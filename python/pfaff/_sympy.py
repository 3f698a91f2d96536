"""`from_sympy`. SymPy is slow to import and may be absent, so the work is in a module that loads on first use."""

from collections.abc import Iterable, Mapping
from typing import Any

from pfaff._model import Backend, Model, loads


def from_sympy(
    lagrangian: Any,
    coordinates: Iterable[Any],
    *,
    constraints: Iterable[Any] | Mapping[str, Any] = (),
    forces: Mapping[Any, Any] | Iterable[tuple[Any, Any]] = (),
    frame: Any = None,
    dissipation: Any = 0,
    parameters: Mapping[Any, Any] | None = None,
    inputs: Mapping[Any, Any] | None = None,
    init: Mapping[Any, Any] | None = None,
    guess: Mapping[Any, Any] | None = None,
    outputs: Mapping[str, Any] | None = None,
    backend: Backend = "auto",
) -> Model:
    """A model from a Lagrangian in `coordinates`, which are functions of time such as `dynamicsymbols` gives.

    A constraint is an `Eq`, or an expression or matrix that is zero; a mapping names them. `forces` maps coordinates
    to generalised forces, or is a `forcelist` of (Point, Vector) and (ReferenceFrame, Vector) in the inertial `frame`.
    `parameters` gives each symbol its value, and `inputs` each other function of time. `init` and `guess` map
    expressions such as `x` and `x.diff(t)` to values. The model's `text` is the translation.
    """
    from pfaff._translation import Translation

    text = Translation(coordinates, parameters or {}, inputs or {})
    text.add("lagrangian", lagrangian)
    text.add("dissipation", dissipation)
    text.add_forces(forces, frame)
    text.add_constraints(constraints)
    text.add_equations("init", init or {})
    text.add_equations("guess", guess or {})
    text.add_outputs(outputs or {})
    return loads(text.finish(), path="<sympy>", backend=backend)
