"""The C extension of scipy.ndimage. The rest of scipy comes from its wheel."""

import sysconfig
from pathlib import Path

from commands import Command, run
from project import WORKLOADS, Project, Site
from sources import from_pypi_unbuilt, python

VERSION = "1.17.1"
HEADERS = ("_lib/src", "_build_utils/src")


def python_with_scipy() -> Path:
    return python(f"scipy=={VERSION}", "hypothesis")


def python_with_build(site: Site) -> Command:
    return ["env", f"PYTHONPATH={site.folder}:{WORKLOADS}", python_with_scipy(), "-B"]


class Ndimage(Project):
    name = "ndimage"

    def fetch(self) -> Path:
        return from_pypi_unbuilt("scipy", VERSION) / "scipy"

    def prepare(self, site: Site) -> None:
        headers = run([python_with_scipy(), "-c", "import numpy; print(numpy.get_include())"], site.folder)
        (site.folder / "numpy-headers").symlink_to(headers.strip())
        (site.folder / "scipy_config.h").write_text("#define SCIPY_TLS _Thread_local\n")

    def build(self, site: Site) -> list[Path]:
        includes = [".", "numpy-headers", sysconfig.get_path("include"), *(site.source / path for path in HEADERS)]
        flags = ["-O3", "-std=c17", "-DNDEBUG", "-fPIC", "-fvisibility=hidden", *(f"-I{path}" for path in includes)]
        objects = site.compile("c", flags, site.source.glob("ndimage/src/n[di]_*.c"))
        extension = site.folder / "_nd_image.so"
        run([site.mode.compiler("c"), "-shared", *objects, "-lm", "-o", extension], site.folder)
        return [extension]

    def workload(self, site: Site, code: list[Path]) -> Command:
        return [*python_with_build(site), WORKLOADS / "ndimage.py"]

    def test(self, site: Site, code: list[Path]) -> str:
        pytest = ["-m", "pytest", "--quiet", "-p", "built_ndimage", "-m", "not slow", "--pyargs", "scipy.ndimage"]
        return run([*python_with_build(site), *pytest], site.folder).splitlines()[-1]
