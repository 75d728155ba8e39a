"""A runner inside bubblewrap: no network, a scratch folder, and only what Python needs to see."""

import shutil
import site
import sys
import sysconfig
from pathlib import Path

import platformdirs

import valuelab
from valuelab import lessons
from valuelab.course.grading.runner import MEMORY, SETTINGS, Runner
from valuelab.lessons import CourseError

SCRATCH = 64 * 2**20  # bytes, for all files together
LIMITS = {"RLIMIT_AS": MEMORY, "RLIMIT_FSIZE": SCRATCH, "RLIMIT_NPROC": 128, "RLIMIT_CORE": 0}
SYSTEM = ["/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache"]
WAY_OUT = (
    "Grade on Linux, with bubblewrap 0.7 or later. Or pass --no-sandbox, which lets every "
    "submission read your files and use your network."
)


def runner(private: list[Path], ids: list[str]) -> Runner:
    """A working sandbox for these exercises. The `private` paths stay hidden wherever they are."""
    bwrap = shutil.which("bwrap")
    if not bwrap:
        raise CourseError(f"There is no sandbox here, so nothing was graded. {WAY_OUT}")
    bytecode = platformdirs.user_cache_path("valuelab") / "bytecode"
    bytecode.mkdir(parents=True, exist_ok=True)

    def confined(bind: str) -> Runner:
        arguments = _arguments(private, [bind, bytecode, "/bytecode"])
        return Runner([bwrap, *arguments], tuple(LIMITS.items()))

    # Only this trial, with no student's code in it, may save bytecode. The others start faster.
    try:
        confined("--bind").run([{"id": id, "code": [], "seed": 0, "seconds": 60} for id in ids])
    except CourseError as error:
        raise CourseError(f"The sandbox does not work here. {error}\n{WAY_OUT}") from error
    return confined("--ro-bind")


def _arguments(private: list[Path], bytecode: list[object]) -> list[str]:
    package = Path(valuelab.__file__).resolve().parent
    python = Path(getattr(sys, "_base_executable", sys.executable)).resolve()
    standard = Path(sysconfig.get_path("stdlib")).resolve()
    installed = [
        Path(entry).resolve()
        for entry in [*sys.path, *site.getsitepackages()]
        if Path(entry).name in ("site-packages", "dist-packages")
    ]
    visible = [*map(Path, SYSTEM), standard.parent, python, *installed, package]
    visible += lessons.sources()  # a probe reads the exercise's arguments from them
    visible = [path for path in dict.fromkeys(visible) if path.exists()]
    search = dict.fromkeys([standard, package.parent, *installed])
    environment = SETTINGS | {"HOME": "/scratch", "TMPDIR": "/scratch"}
    environment["PYTHONPYCACHEPREFIX"] = "/bytecode"
    environment["PYTHONPATH"] = ":".join(map(str, search))

    words: list[object] = ["--unshare-all", "--unshare-user", "--cap-drop", "ALL"]
    words += ["--uid", 1000, "--gid", 1000, "--die-with-parent", "--new-session", "--clearenv"]
    for name, value in environment.items():
        words += ["--setenv", name, value]
    for path in visible:
        words += ["--ro-bind", path, path]
    for secret in [path.resolve() for path in private if path.exists()]:
        for path in (path for path in visible if secret.is_relative_to(path.resolve())):
            place = path / secret.relative_to(path.resolve())
            if secret.is_dir():
                words += ["--size", 4096, "--tmpfs", place]
            else:
                words += ["--ro-bind", "/dev/null", place]
    words += [*bytecode, "--proc", "/proc", "--dev", "/dev"]
    words += ["--size", SCRATCH, "--tmpfs", "/scratch"]
    words += ["--remount-ro", "/proc", "--remount-ro", "/dev", "--remount-ro", "/"]
    return [*map(str, words), "--chdir", "/scratch", str(python)]
