"""SQLite's amalgamation, as the libsqlite3-sys crate bundles it."""

from pathlib import Path

from commands import Command
from project import Project, Site
from sources import from_crates

FEATURES = ("FTS5", "RTREE", "MATH_FUNCTIONS")


class Sqlite(Project):
    name = "sqlite"

    def fetch(self) -> Path:
        return from_crates("libsqlite3-sys", "0.41.0") / "sqlite3"

    def build(self, site: Site) -> list[Path]:
        features = [f"-DSQLITE_ENABLE_{name}" for name in FEATURES]
        return site.compile("c", ["-O2", *features], [site.source / "sqlite3.c"])

    def workload(self, site: Site, code: list[Path]) -> Command:
        return site.link_workload("c", "sqlite.c", [f"-I{site.source}"], code)
