"""strsim, a crate of string distances."""

import re
import shutil
from pathlib import Path

from commands import Command, run
from project import WORKLOADS, Project, Site
from sources import from_crates


def cargo(site: Site, action: str) -> str:
    environment = {
        "CARGO_ENCODED_RUSTFLAGS": "\x1f".join(site.mode.rustc_flags),
        "CARGO_TARGET_DIR": str(site.folder),
        "RUSTC_BOOTSTRAP": "1",
    }
    return run(["cargo", action, "--release"], site.folder / "tree", site.environment | environment)


class Strsim(Project):
    name = "strsim"
    gcc_builds_it = False

    def fetch(self) -> Path:
        return from_crates("strsim", "0.11.1")

    def build(self, site: Site) -> list[Path]:
        # Cargo would take the crate for a member of the package that fetched it.
        shutil.copytree(site.source, site.folder / "tree")
        cargo(site, "build")
        return [site.folder / "release/libstrsim.rlib"]

    def workload(self, site: Site, code: list[Path]) -> Command:
        run(["rustc", "--edition=2024", "-O", f"--extern=strsim={code[0]}", WORKLOADS / "distances.rs"], site.folder)
        return [site.folder / "distances"]

    def test(self, site: Site, code: list[Path]) -> str:
        counts = re.findall(r"(\d+) passed", cargo(site, "test"))
        return f"{sum(map(int, counts))} passed"
