"""What a recipe must provide, and the place where it builds."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from commands import Command, run
from mode import Language, Mode

WORKLOADS = Path(__file__).resolve().parent / "workloads"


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
        environment = {"LANEJAM": self.mode.options}
        if self.mode.keeps_records:
            environment["LANEJAM_RECORDS"] = str(self.records)
        return environment

    def compile(self, language: Language, flags: Command, sources: Iterable[Path]) -> list[Path]:
        compiler = [self.mode.compiler(language), *flags, *self.mode.flags]
        return compile_all(compiler, sources, self.folder, self.environment)

    def link_workload(self, language: Language, workload: str, flags: Command, code: list[Path]) -> Command:
        """Links `workload` to a project in `language`. Its own code is the same in every mode."""
        run(["clang-22", "-O1", *flags, "-c", WORKLOADS / workload, "-o", "workload.o"], self.folder)
        run([self.mode.compiler(language), "workload.o", *code, "-lm", "-o", "workload"], self.folder)
        return [self.folder / "workload"]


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
    gcc_builds_it = True
    # Files in `workloads/` that `build` compiles, so that a change to them outdates it.
    compiled_workloads: tuple[str, ...] = ()

    @abstractmethod
    def fetch(self) -> Path:
        """The folder of its sources."""

    def prepare(self, site: Site) -> None:
        """Puts into the site's folder what the build needs and no plugin changes."""
        return

    @abstractmethod
    def build(self, site: Site) -> list[Path]:
        """Compiles the project's own code, and returns the files that hold it. Only this step is timed."""

    @abstractmethod
    def workload(self, site: Site, code: list[Path]) -> Command:
        """Makes a program that prints lines of a name, a digest of results and seconds, separated by tabs."""

    def test(self, site: Site, code: list[Path]) -> str:
        """Runs the project's own tests, and raises `Failure` or describes what passed."""
        return "none in the package"
