"""Builds a project in one mode, or finds that build in the cache, and times the builds' workloads."""

import hashlib
import inspect
import json
import resource
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path

from commands import CACHE, emptied, locked, run
from mode import Mode
from project import WORKLOADS, Project, Site

# Where that is not permitted, `nice` runs the command all the same.
HIGH_PRIORITY = ("nice", "-n", "-15")


@dataclass
class Facts:
    """What is kept beside a build. It is reused while `fingerprint` stays the same."""

    fingerprint: str
    code: list[str]
    compile_seconds: float
    code_bytes: int
    workload_fingerprint: str = ""
    workload: list[str] = field(default_factory=list)
    tests: str | None = None


@dataclass
class Result:
    """Of one call: the digests of all rounds, and the best time. A call that is only compared takes 0 seconds."""

    digests: set[str]
    seconds: float


@dataclass
class Build:
    site: Site
    facts: Facts
    results: dict[str, Result] = field(default_factory=dict)


def digest(files: Iterable[Path], *facts: object) -> str:
    return hashlib.sha256(repr(facts).encode() + b"".join(file.read_bytes() for file in files)).hexdigest()


@cache
def version(compiler: str) -> str:
    return run([compiler, "--version"], CACHE)


def fingerprint(project: Project, site: Site) -> str:
    mode = site.mode
    recipes = [kind for kind in type(project).__mro__ if kind.__module__.startswith("recipes.")]
    files = [Path(inspect.getfile(recipe)) for recipe in recipes]
    files += [WORKLOADS / name for name in project.compiled_workloads]
    if mode.plugin:
        files.append(mode.plugin)
    return digest(files, site, mode.flags, mode.rustc_flags, version(mode.compiler("c")), version("rustc"))


def child_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def code_bytes(files: list[Path], folder: Path) -> int:
    sections = (line.split() for line in run(["llvm-size-22", "-A", *files], folder).splitlines())
    return sum(int(section[1]) for section in sections if section and section[0].startswith(".text"))


def compiled(project: Project, site: Site) -> Facts:
    inputs = fingerprint(project, site)
    emptied(site.folder)
    site.records.touch()
    project.prepare(site)
    start = child_seconds()
    code = project.build(site)
    seconds = child_seconds() - start
    return Facts(inputs, list(map(str, code)), seconds, code_bytes(code, site.folder))


def built(project: Project, mode: Mode, test: bool, rebuild: bool) -> Build:
    site = Site(project.fetch(), CACHE / "builds" / project.name / mode.folder_name, mode)
    stamp = site.folder / "facts.json"
    with locked(site.folder):
        facts = Facts(**json.loads(stamp.read_text())) if stamp.exists() else None
        if rebuild or not facts or facts.fingerprint != fingerprint(project, site):
            facts = compiled(project, site)
        code = [Path(file) for file in facts.code]
        try:
            workloads = digest(sorted(WORKLOADS.glob("*.*")), WORKLOADS)
            if facts.workload_fingerprint != workloads:
                facts.workload = list(map(str, project.workload(site, code)))
                facts.workload_fingerprint = workloads
            if test and not facts.tests:
                facts.tests = project.test(site, code)
        finally:
            stamp.write_text(json.dumps(asdict(facts)))
    return Build(site, facts)


def time_workloads(builds: list[Build], rounds: int, calls: str) -> None:
    """Fills in each build's results. Rounds interleave, so that noise hits all builds alike."""
    environment = {"WORKLOAD_CALLS": calls, "PYTHONDONTWRITEBYTECODE": "1"}
    for _ in range(rounds):
        for build in builds:
            for line in run([*HIGH_PRIORITY, *build.facts.workload], build.site.folder, environment).splitlines():
                name, outcome, seconds = line.split("\t")
                if calls in name:
                    result = build.results.setdefault(name, Result(set(), float(seconds)))
                    result.digests.add(outcome)
                    result.seconds = min(result.seconds, float(seconds))
