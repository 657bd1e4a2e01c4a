"""LAPACK's factorizations, with just the routines of LAPACK and reference BLAS that they call."""

import re
from pathlib import Path

from commands import Command
from project import Project, Site
from sources import from_debian

ENTRIES = ("dgetrf", "dgeqrf", "dpotrf", "dsyev")
# In the order in which they use each other.
MODULES = ("la_constants", "la_xisnan")
COMMENT_OR_STRING = re.compile(r"^[*c].*|!.*|'.*?'", re.MULTILINE)


def needed_routines(source: Path) -> dict[str, Path]:
    """Each routine is in a file of its name, so a word of code that names a file is taken for a call."""
    files = {file.stem: file for folder in ("INSTALL", "BLAS/SRC", "SRC") for file in source.glob(f"{folder}/*.[fF]*")}
    needed: dict[str, Path] = {}
    pending = set(ENTRIES)
    while pending:
        name = pending.pop()
        needed[name] = files[name]
        code = COMMENT_OR_STRING.sub("", files[name].read_text(errors="replace").lower())
        pending |= (set(re.findall(r"\w+", code)) & files.keys()) - needed.keys()
    return needed


class Lapack(Project):
    name = "lapack"

    def fetch(self) -> Path:
        return from_debian("lapack")

    def build(self, site: Site) -> list[Path]:
        routines = needed_routines(site.source)
        objects = []
        for module in MODULES:
            objects += site.compile("fortran", ["-O2"], [routines.pop(module)])
        return objects + site.compile("fortran", ["-O2"], routines.values())

    def workload(self, site: Site, code: list[Path]) -> Command:
        return site.link_workload("fortran", "lapack.c", [], code)
