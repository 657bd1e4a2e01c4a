"""pugixml, an XML and XPath library in C++."""

from pathlib import Path

from commands import Command, cached, run
from project import Project, Site, compile_all
from sources import from_debian


class Pugixml(Project):
    name = "pugixml"

    def fetch(self) -> Path:
        return from_debian("pugixml")

    def build(self, site: Site) -> list[Path]:
        return site.compile("c++", ["-O2"], [site.source / "src/pugixml.cpp"])

    def workload(self, site: Site, code: list[Path]) -> Command:
        return site.link_workload("c++", "pugixml.cpp", [f"-I{site.source}/src"], code)

    def test(self, site: Site, code: list[Path]) -> str:
        sources = [source for source in site.source.glob("tests/*.cpp") if not source.name.startswith("fuzz_")]
        tests = cached("pugixml-tests", lambda folder: compile_all(["clang++-22"], sources, folder))
        run(["clang++-22", *sorted(tests.glob("*.o")), *code, "-o", "tests"], site.folder)
        return run([site.folder / "tests"], site.source).splitlines()[-1]
