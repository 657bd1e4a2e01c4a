"""The crates image and imageproc.

Most of their code is generic, and is compiled in the program that calls it. So a build is of one crate and its
workload. The crate's dependencies are compiled once, without the plugin.
"""

import json
import shutil
from pathlib import Path

from commands import Command, cached, run
from project import WORKLOADS, Project, Site

VERSIONS = {"image": "0.25.10", "imageproc": "0.27.0"}
MANIFEST = """\
[package]
name = "workload"
edition = "2024"

[workspace]

[dependencies]
"""


def cargo_build(folder: Path, settings: list[str], environment: dict[str, str]) -> None:
    # These outrank any CARGO_PROFILE variables that the caller has set.
    release = [f"--config=profile.release.{key}" for key in ("opt-level=3", "incremental=false", "codegen-units=16")]
    command = ["cargo", "build", "--release", "--target-dir=target", "-Zprofile-rustflags", *release, *settings]
    run(command, folder, {"RUSTC_BOOTSTRAP": "1", **environment})


class ImageCrate(Project):
    gcc_builds_it = False
    crates: tuple[str, ...]

    def fetch(self) -> Path:
        """A package with an empty program, whose dependencies have been built."""

        def create(folder: Path) -> None:
            lines = [
                f'{crate} = {{ version = "={VERSIONS[crate]}", default-features = false }}' for crate in self.crates
            ]
            (folder / "Cargo.toml").write_text(MANIFEST + "\n".join(lines))
            (folder / "src").mkdir()
            (folder / "src/main.rs").write_text("fn main() {}")
            cargo_build(folder, [], {})

        return cached(f"sources/{self.name}-{VERSIONS[self.name]}", create)

    def prepare(self, site: Site) -> None:
        shutil.copytree(site.source, site.folder, dirs_exist_ok=True)
        program, *modules = self.compiled_workloads
        shutil.copyfile(WORKLOADS / program, site.folder / "src/main.rs")
        for module in modules:
            shutil.copyfile(WORKLOADS / module, site.folder / "src" / module)

    def build(self, site: Site) -> list[Path]:
        flags = json.dumps(site.mode.rustc_flags)
        settings = [f"--config=profile.release.package.{name}.rustflags={flags}" for name in (self.name, "workload")]
        cargo_build(site.folder, settings, site.environment)
        return [site.folder / "target/release/workload"]

    def workload(self, site: Site, code: list[Path]) -> Command:
        return code


class Image(ImageCrate):
    name = "image"
    crates = ("image",)
    compiled_workloads = ("image.rs", "pictures.rs")


class Imageproc(ImageCrate):
    name = "imageproc"
    crates = ("image", "imageproc")
    compiled_workloads = ("imageproc.rs", "pictures.rs")
