"""Builds a project in one mode, or finds that build in the cache, and times the builds' workloads."""

import hashlib
import inspect
import json
import resource
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from commands import CACHE, emptied, run
from project import WORKLOADS, Mode, Project, Site


@dataclass
class Facts:
    """What is kept beside a build. It is reused while `fingerprint` stays the same."""

    fingerprint: str
    code: list[str]
    compile_seconds: float
    code_bytes: int
    records: list[dict[str, Any]]
    tests: str | None = None


@dataclass
class Build:
    site: Site
    facts: Facts

    @property
    def code(self) -> list[Path]:
        return [Path(file) for file in self.facts.code]


@dataclass
class Result:
    digests: set[str]
    seconds: float


def fingerprint(project: Project, site: Site) -> str:
    recipe = inspect.getsource(inspect.getmodule(project) or type(project))
    shared = (WORKLOADS.parent / "project.py").read_text()
    described = repr(
        (recipe, shared, site, run(["clang-22", "--version"], site.source), run(["rustc", "-V"], site.source))
    )
    return hashlib.sha256(described.encode() + (site.mode.plugin.read_bytes() if site.mode.plugin else b"")).hexdigest()


def child_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def code_bytes(files: list[Path], folder: Path) -> int:
    sections = (line.split() for line in run(["llvm-size-22", "-A", *files], folder).splitlines())
    return sum(int(section[1]) for section in sections if section and section[0].startswith(".text"))


def built(project: Project, mode: Mode, test: bool) -> Build:
    site = Site(project.fetch(), CACHE / "builds" / project.name / mode.name, mode)
    stamp, current = site.folder / "facts.json", fingerprint(project, site)
    facts = Facts(**json.loads(stamp.read_text())) if stamp.exists() else None
    if not facts or facts.fingerprint != current:
        emptied(site.folder)
        site.records.touch()
        start = child_seconds()
        code = project.build(site)
        seconds = child_seconds() - start
        records = [json.loads(line) for line in site.records.read_text().splitlines()]
        facts = Facts(current, list(map(str, code)), seconds, code_bytes(code, site.folder), records)
        stamp.write_text(json.dumps(asdict(facts)))
    build = Build(site, facts)
    if test and not facts.tests:
        facts.tests = project.test(site, build.code)
        stamp.write_text(json.dumps(asdict(facts)))
    return build


def time_workloads(project: Project, builds: list[Build], rounds: int) -> list[dict[str, Result]]:
    """For each build, each job's digests and best time. Rounds interleave, so that noise hits all builds alike."""
    commands = [project.workload(build.site, build.code) for build in builds]
    results: list[dict[str, Result]] = [{} for _ in builds]
    for _ in range(rounds):
        for build, command, jobs in zip(builds, commands, results, strict=True):
            for line in run(command, build.site.folder).splitlines():
                name, digest, seconds = line.split("\t")
                result = jobs.setdefault(name, Result(set(), float(seconds)))
                result.digests.add(digest)
                result.seconds = min(result.seconds, float(seconds))
    return results
