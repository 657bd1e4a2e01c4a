"""Running other programs, and keeping what they make."""

import fcntl
import os
import shutil
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lanejam-projects"

Command = Sequence[str | Path]


class Failure(Exception):
    pass


def run(command: Command, folder: Path, environment: Mapping[str, str] | None = None, feed: str = "") -> str:
    """Returns what the command prints. The caller's own settings for the plugin do not reach it."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("LANEJAM")}
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env={**inherited, **(environment or {})},
            input=feed,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
    except FileNotFoundError as error:
        raise Failure(f"{command[0]} was not found") from error
    if done.returncode:
        words = " ".join(map(str, command))[:400]
        raise Failure(f"status {done.returncode} in {folder}: {words}\n{done.stdout[-1500:]}{done.stderr[-2500:]}")
    return done.stdout


def emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keeps other runs out of a folder in the cache."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_name(f".{folder.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def cached(name: str, make: Callable[[Path], object]) -> Path:
    """A folder in the cache that `make` has filled, now or in an earlier run."""
    folder = CACHE / name
    finished = folder / ".finished"
    with locked(folder):
        if not finished.exists():
            make(emptied(folder))
            finished.touch()
    return folder
