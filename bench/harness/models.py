"""The files of models/, and their variants."""

import json
import re
from pathlib import Path
from typing import Any

from harness import programs


def resized(name: str, size: int) -> Path:
    """models/NAME.pf with another value of its `const N`."""
    path = programs.SCRATCH / f"{name}{size}.pf"
    path.write_text(re.sub(r"const N = \d+", f"const N = {size}", (programs.MODELS / f"{name}.pf").read_text()))
    return path


def command(verb: str, model: Path, *assignments: str) -> programs.Command:
    return [programs.PFAFF, verb, model, "--json", *(word for each in assignments for word in ("--set", each))]


def answer_of(run: programs.Command) -> Any:
    return json.loads(programs.output_of(run))
