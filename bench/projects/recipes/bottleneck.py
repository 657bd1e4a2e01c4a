"""bottleneck, built as a wheel with the flags that Python gives extension modules."""

import shlex
import shutil
from pathlib import Path

from commands import Command, run
from project import WORKLOADS, Project, Site
from sources import from_pypi, python


class Bottleneck(Project):
    name = "bottleneck"

    def fetch(self) -> Path:
        return from_pypi("bottleneck", "1.6.1")

    def build(self, site: Site) -> list[Path]:
        # The build writes into its source tree.
        tree = shutil.copytree(site.source, site.folder / "tree")
        flags = shlex.join(["-O2", "-fwrapv", "-DNDEBUG", *site.mode.flags])
        cc = site.mode.compiler("c")
        compiler = {"CC": cc, "LDSHARED": f"{cc} -shared", "CFLAGS": flags}
        wheel: Command = [python(), "-m", "pip", "wheel", "--no-deps", "--no-build-isolation", "--no-cache-dir", tree]
        run(wheel, site.folder, site.environment | compiler)
        shutil.unpack_archive(next(site.folder.glob("*.whl")), site.folder, "zip")
        return sorted(site.folder.glob("bottleneck/*.so"))

    def workload(self, site: Site, code: list[Path]) -> Command:
        return ["env", f"PYTHONPATH={site.folder}", python(), WORKLOADS / "long_arrays.py"]

    def test(self, site: Site, code: list[Path]) -> str:
        return run([python(), "-m", "pytest", "--quiet", "bottleneck"], site.folder).splitlines()[-1]
