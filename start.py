"""Install the course into .venv if need be, then run it. This needs nothing but Python.

python start.py                open the course in JupyterLab
python start.py test           run every check; further arguments go to pytest
python start.py COMMAND ...    any command of valuelab, such as: lab FOLDER
"""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PINNED_PYTHONS = [(3, minor) for minor in range(11, 16)]
NEEDS = {"test": [".[nbgrader,site]", "--group", "dev"], "site": [".[site]"]}


def program(environment: Path, name: str) -> Path:
    return (
        environment / "Scripts" / f"{name}.exe" if os.name == "nt" else environment / "bin" / name
    )


def run(*command: str | Path, cwd: Path | None = ROOT) -> int:
    with subprocess.Popen([str(word) for word in command], cwd=cwd) as process:
        while True:
            try:
                return process.wait()
            except KeyboardInterrupt:
                pass  # the command got the Ctrl-C too, and JupyterLab asks before it stops


def require(*command: str | Path, advice: str) -> None:
    if run(*command):
        sys.exit(f"start.py: {advice}")


def find_uv() -> str | Path:
    """The uv on PATH, or one of our own in .uv. The system's Python is never changed."""
    home = ROOT / ".uv"
    uv = shutil.which("uv") or program(home, "uv")
    if not Path(uv).exists():
        print("Installing uv into .uv", flush=True)
        advice = "This Python cannot make environments. On Debian or Ubuntu, install python3-venv."
        require(sys.executable, "-m", "venv", home, advice=advice)
        advice = "Could not install uv. Check the connection, and try again."
        require(program(home, "python"), "-m", "pip", "install", "--quiet", "uv", advice=advice)
    return uv


def install(command: str) -> Path:
    """Give .venv what a command needs, and return its Python. After that, no network is needed."""
    python = program(ENVIRONMENT, "python")
    recipe = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "pins.txt"))
    wanted = hashlib.sha256(os.fsencode(ROOT) + recipe).hexdigest()
    stamp = ENVIRONMENT / (f"installed-for-{command}" if command in NEEDS else "installed")
    if python.exists() and stamp.exists() and stamp.read_text(encoding="utf-8") == wanted:
        return python

    uv = find_uv()
    advice = "Installing failed, as shown above. Check the connection, and that uv is 0.8 or later."
    if not python.exists():
        base = sys.executable if sys.version_info[:2] in PINNED_PYTHONS else "3.13"
        require(uv, "venv", "--quiet", "--clear", "--python", base, ENVIRONMENT, advice=advice)
    packages = ["--constraint", "pins.txt", "--editable", *NEEDS.get(command, ["."])]
    require(uv, "pip", "install", "--python", python, *packages, advice=advice)
    for path in (ENVIRONMENT / "installed", stamp):
        path.write_text(wanted, encoding="utf-8")
    return python


def test(pytest_arguments: list[str]) -> int:
    """Run every check, even after one has failed."""
    install("test")
    checks = [
        ["ruff", "check"],
        ["ruff", "format", "--check"],
        ["mypy"],
        ["lint-imports", "--no-logo"],
        ["valuelab", "build", "--check"],
        ["pytest", "--numprocesses", "2", "--dist", "worksteal", *pytest_arguments],
    ]
    failed = []
    for name, *arguments in checks:
        print("$", name, *arguments, flush=True)
        if run(program(ENVIRONMENT, name), *arguments):
            failed.append(" ".join([name, *arguments]))
    if failed:
        print("Failed:", "; ".join(failed), file=sys.stderr)
    return int(bool(failed))


def main(arguments: list[str]) -> int:
    if arguments[:1] in (["-h"], ["--help"]):
        print(__doc__)
        return 0
    if arguments[:1] == ["test"]:
        return test(arguments[1:])
    if not arguments or arguments[0].startswith("-"):
        arguments = ["lab", *arguments]
    return run(install(arguments[0]), "-m", "valuelab", *arguments, cwd=None)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
