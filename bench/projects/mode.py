"""The ways in which a project is built: by which compiler, for which processor, and with what plugin."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Language = Literal["c", "c++", "fortran"]

LLVM = {"c": "clang-22", "c++": "clang++-22", "fortran": "flang-22"}
GNU = {"c": "gcc", "c++": "g++", "fortran": "gfortran"}
# Where bench/yardstick/install-peers puts it.
GCC_FOLDER = Path(os.environ.get("YARDSTICK_PEERS") or Path.home() / ".cache/yardstick/peers") / "gcc16/bin"
PROCESSORS = {"v3": "x86-64-v3", "none": None}


@dataclass(frozen=True)
class Mode:
    name: str
    march: str
    plugin: Path | None = None
    options: str = ""
    keeps_records: bool = False

    @property
    def is_gcc(self) -> bool:
        return self.name == "gcc"

    @property
    def folder_name(self) -> str:
        """Plugins at different paths do not evict each other's builds."""
        parts = [self.name, self.march]
        if self.keeps_records:
            parts.append("records")
        if self.plugin:
            parts.append(hashlib.sha256(bytes(self.plugin)).hexdigest()[:8])
        return "-".join(parts)

    def compiler(self, language: Language) -> str:
        return f"{GCC_FOLDER}/x86_64-conda-linux-gnu-{GNU[language]}" if self.is_gcc else LLVM[language]

    @property
    def flags(self) -> list[str]:
        """For C, C++ and Fortran. The recipe adds its project's own `-O` level."""
        processor = PROCESSORS[self.march]
        flags = [f"-march={processor}"] if processor else []
        if self.plugin:
            flags.append(f"-fpass-plugin={self.plugin}")
        return flags

    @property
    def rustc_flags(self) -> list[str]:
        flags = [f"-Ctarget-cpu={PROCESSORS[self.march] or 'x86-64'}", "-Ccodegen-units=1"]
        if self.plugin:
            flags.append(f"-Zllvm-plugins={self.plugin}")
        return flags
