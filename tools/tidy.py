"""clang-tidy on one file, skipped when that very input has passed before."""

import hashlib
import json
import shlex
import subprocess
from pathlib import Path


def read_commands(build: Path) -> dict[Path, list[str]]:
    """The compiler and its flags for each source that CMake builds."""
    commands = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        commands[Path(entry["file"]).resolve()] = words[: words.index("-o")]
    return commands


def fingerprint(source: Path, command: list[str]) -> str:
    """A hash of all that the verdict depends on: the tool, its settings, the flags and each file that is read."""
    digest = hashlib.sha256(shlex.join(command).replace(str(Path.cwd()), "").encode())
    for question in ("--version", "--dump-config"):
        digest.update(subprocess.run(["clang-tidy", question, source, "--"], capture_output=True, check=True).stdout)
    rule = subprocess.run([*command, "-M", "-MG", source], capture_output=True, text=True, check=False).stdout
    for path in map(Path, [str(source), *shlex.split(rule.replace("\\\n", " "))[1:]]):
        digest.update(path.read_bytes() if path.is_file() else b"missing")
    return digest.hexdigest()


def findings(source: Path, command: list[str], passed: Path) -> str:
    """Empty when the file is clean. `passed` is the folder that remembers clean inputs."""
    mark = passed / fingerprint(source, command)
    if mark.exists():
        return ""
    run = subprocess.run(
        ["clang-tidy", "--quiet", source, "--", *command[1:]], capture_output=True, text=True, check=False
    )
    if run.returncode != 0:
        return run.stdout or f"{source}: clang-tidy failed\n{run.stderr}"
    passed.mkdir(parents=True, exist_ok=True)
    mark.touch()
    return ""
