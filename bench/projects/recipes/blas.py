"""Reference BLAS, from LAPACK's sources, with flang's default fusing of multiplies and adds."""

import re
from pathlib import Path

from commands import Command, Failure, cached, run
from project import Project, Site, compile_all
from sources import from_debian

# The shipped sizes end at 9, where no vector loop runs.
TEST_SIZES = "0 1 2 7 31 63"


class Blas(Project):
    name = "blas"

    def fetch(self) -> Path:
        return from_debian("lapack") / "BLAS"

    def build(self, site: Site) -> list[Path]:
        objects = site.compile("fortran", ["-O2"], site.source.glob("SRC/*.f*"))
        # From an archive, the testers' own XERBLA takes the place of the library's.
        run(["llvm-ar-22", "rcs", "libblas.a", *objects], site.folder)
        return [site.folder / "libblas.a"]

    def workload(self, site: Site, code: list[Path]) -> Command:
        return site.link_workload("fortran", "blas.c", ["-Wno-deprecated-non-prototype"], code)

    def test(self, site: Site, code: list[Path]) -> str:
        testing = site.source / "TESTING"
        testers = cached("blas-testers", lambda folder: compile_all(["flang-22", "-O1"], testing.glob("*.f"), folder))
        passed = 0
        for tester in sorted(testers.glob("*.o")):
            run(["flang-22", tester, *code, "-o", tester.stem], site.folder)
            settings = testing / f"{tester.stem}.in"
            if settings.exists():
                feed = re.sub(r"(?m)^0 1 2 3 5 9(?= +VALUES OF N)", TEST_SIZES, settings.read_text())
                if TEST_SIZES not in feed:
                    raise Failure(f"{settings} does not list the sizes that were to be raised")
                run([site.folder / tester.stem], site.folder, feed=feed)
                report = (site.folder / f"{tester.stem}.out").read_text()
            else:
                report = run([site.folder / tester.stem], site.folder)
            # The testers exit with status 0 whatever they find.
            if complaints := re.findall(r".*(?:FAIL|FATAL|SUSPECT|ABANDONED).*", report):
                raise Failure(f"{site.mode.name} {tester.stem}:\n" + "\n".join(complaints[:10]))
            passed += report.count("PASS")
        return f"{passed} passed"
