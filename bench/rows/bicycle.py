"""The bicycle from its text, as a whole process, against SymPy."""

from collections.abc import Iterator

from harness import models, programs
from harness.results import Line, faster, require_agreement
from harness.timing import race, whole_process
from harness.workers import primed

MODEL = programs.MODELS / "bicycle.pf"
SYMPY = programs.python_peer("sympy_bicycle")
SYMPY_ORDER = ["lean", "steer", "rear", "yaw", "pitch", "front"]


def accelerations() -> Iterator[Line]:
    ours = models.command("eval", MODEL, "lean0=0.3", "steer0=0.4", "lean_rate0=0.5", "steer_rate0=-0.6")
    values = models.answer_of(ours)["values"]
    sympy = [*SYMPY, "accelerations", *(repr(values[name]) for name in SYMPY_ORDER + primed(SYMPY_ORDER))]
    require_agreement("SymPy", [values[name] for name in primed(primed(SYMPY_ORDER))], models.answer_of(sympy))
    times = race({"pfaff": whole_process(ours), "SymPy": whole_process(sympy)})
    yield faster("bicycle: from text to accelerations", times["pfaff"], ("SymPy", times["SymPy"]), 300)


ROWS = {"accelerations": accelerations}
