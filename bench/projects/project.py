"""What a recipe must provide, and the compilers that it is given."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from commands import Command, run

WORKLOADS = Path(__file__).resolve().parent / "workloads"
TARGET = "x86-64-v3"
TUNING = ("-O2", f"-march={TARGET}")


@dataclass(frozen=True)
class Mode:
    name: str
    plugin: Path | None = None
    options: str = ""


@dataclass(frozen=True)
class Site:
    """Where one project is built in one mode."""

    source: Path
    folder: Path
    mode: Mode

    @property
    def records(self) -> Path:
        return self.folder / "records.jsonl"

    @property
    def environment(self) -> dict[str, str]:
        return {"LANEJAM": self.mode.options, "LANEJAM_RECORDS": str(self.records)}

    @property
    def plugin_flags(self) -> list[str]:
        return [f"-fpass-plugin={self.mode.plugin}"] if self.mode.plugin else []

    def compile(self, compiler: Command, sources: Iterable[Path]) -> list[Path]:
        return compile_all([*compiler, *TUNING, *self.plugin_flags], sources, self.folder, self.environment)

    def link_workload(self, compiler: Command, workload: str, *inputs: str | Path) -> None:
        """Builds the program `workload`, whose own code never meets the plugin."""
        run([*compiler, "-O1", WORKLOADS / workload, *inputs, "-lm", "-o", "workload"], self.folder)


def compile_all(
    compiler: Command, sources: Iterable[Path], folder: Path, environment: dict[str, str] | None = None
) -> list[Path]:
    def compile_one(source: Path) -> Path:
        output = folder / f"{source.stem}.o"
        run([*compiler, "-c", source, "-o", output], folder, environment)
        return output

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(compile_one, sorted(sources)))


class Project(ABC):
    name: str

    @abstractmethod
    def fetch(self) -> Path:
        """The folder of its sources."""

    @abstractmethod
    def build(self, site: Site) -> list[Path]:
        """Compiles the project's own code, and returns the files that hold it. Only this step is timed."""

    @abstractmethod
    def workload(self, site: Site, code: list[Path]) -> Command:
        """Makes a program that prints lines of a name, a digest of results and seconds, separated by tabs."""

    def test(self, site: Site, code: list[Path]) -> str:
        """Runs the project's own tests, and raises `Failure` or describes what passed."""
        return "none in the package"
