"""Fetches sources with each registry's own client, from wherever that client is set up to look."""

import json
import shutil
import sys
from pathlib import Path

from commands import Command, Failure, cached, run

PYTHON_TOOLS = ("numpy>=2,<2.8", "pytest", "setuptools>=77.0.1", "versioneer>=0.29")
UNPACKED_BY_PIP = "pip-download-*/*/PKG-INFO"


def python(*packages: str) -> Path:
    """An interpreter that can build and test extension modules, and has these packages too."""

    def create(folder: Path) -> None:
        run([sys.executable, "-m", "venv", folder], folder)
        run([folder / "bin/pip", "install", *PYTHON_TOOLS, *packages], folder)

    # `env` would take a path with `=` in it for a variable.
    return cached("-".join(["python", *packages]).replace("==", "-"), create) / "bin/python"


def from_pypi(name: str, version: str) -> Path:
    def download(folder: Path) -> None:
        run(pip_download(name, version), folder)
        shutil.unpack_archive(next(folder.glob("*.tar.gz")), folder)

    return only_folder(cached(f"sources/{name}-{version}", download))


def from_pypi_unbuilt(name: str, version: str) -> Path:
    """For a package whose build backend would compile all of it just to tell `pip download` its metadata.

    The backend is not installed, so pip stops once it has unpacked the sources, and `--no-clean` keeps them.
    """

    def download(folder: Path) -> None:
        try:
            run([*pip_download(name, version), "--no-clean"], folder, {"TMPDIR": str(folder)})
        except Failure:
            if not any(folder.glob(UNPACKED_BY_PIP)):
                raise

    return next(cached(f"sources/{name}-{version}", download).glob(UNPACKED_BY_PIP)).parent


def pip_download(name: str, version: str) -> Command:
    source_only = ["--no-deps", "--no-build-isolation", "--no-binary", name]
    return [python(), "-m", "pip", "download", *source_only, f"{name}=={version}"]


def from_crates(name: str, version: str) -> Path:
    def download(folder: Path) -> None:
        manifest = '[package]\nname = "fetch"\nedition = "2021"\n[lib]\npath = "lib.rs"\n[workspace]\n'
        (folder / "Cargo.toml").write_text(f'{manifest}[dependencies]\n{name} = "={version}"\n')
        packages = json.loads(run(["cargo", "metadata", "--format-version=1"], folder))["packages"]
        unpacked = next(Path(package["manifest_path"]).parent for package in packages if package["name"] == name)
        shutil.copytree(unpacked, folder / name)

    return cached(f"sources/{name}-{version}", download) / name


def from_debian(name: str) -> Path:
    """The version that this system's release has."""

    def download(folder: Path) -> None:
        run([*apt_get(cached("apt", index_sources)), "source", name], folder)

    return only_folder(cached(f"sources/{name}", download))


def apt_get(state: Path) -> list[str]:
    """Private lists need no root, and leave the system's alone."""
    settings = {
        "Dir::Etc::SourceList": state / "sources.list",
        "Dir::Etc::SourceParts": "-",
        "Dir::State::Lists": state / "lists",
        "Dir::Cache": state,
    }
    return ["apt-get", *(f"-o{name}={value}" for name, value in settings.items())]


def index_sources(state: Path) -> None:
    as_source = "deb-src $(REPO_URI) $(RELEASE) main"
    archives = run(["apt-get", "indextargets", "--format", as_source, "Origin: Debian", "Component: main"], state)
    if not archives:
        raise Failure("apt knows no Debian archive: run `apt-get update` first")
    (state / "sources.list").write_text("\n".join(sorted(set(archives.splitlines()))) + "\n")
    (state / "lists/partial").mkdir(parents=True)
    run([*apt_get(state), "update", "--error-on=any"], state)


def only_folder(parent: Path) -> Path:
    (folder,) = (path for path in parent.iterdir() if path.is_dir())
    return folder
