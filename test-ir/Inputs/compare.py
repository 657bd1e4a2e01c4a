"""Builds a test with and without the plugin, fails unless both print the same, and prints the remarks."""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

COMPILERS = {
    ".c": ["clang", "-fno-caret-diagnostics"],
    ".cpp": ["clang++", "-fno-caret-diagnostics"],
    ".f90": ["flang"],
}


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} ended with status {done.returncode}\n{done.stderr}")
    return done


def compile_source(source: Path, flags: list[str], folder: Path, retarget: bool) -> tuple[Path, str]:
    """Returns the object file and the diagnostics."""
    command = [*COMPILERS[source.suffix], "-O2", "-g", "-fPIC", *flags, source]
    ir, code = folder / f"{source.name}.ll", folder / f"{source.name}.o"
    if not retarget:
        return code, run(*command, "-c", "-o", code).stderr
    diagnostics = run(*command, "-S", "-emit-llvm", "-o", ir).stderr
    # AVX2 has no mask registers to move the bits out of.
    kmov = r'%(\S+) = .*call (i\d+) asm "kmov.*"=r,k"\((<(\d+) x i1> .*)\) #.*'
    cast = r"%bits.\1 = bitcast \3 to i\4\n%wide.\1 = zext i\4 %bits.\1 to i128\n%\1 = trunc i128 %wide.\1 to \2"
    text = re.sub(kmov, cast, ir.read_text())
    ir.write_text(re.sub(r'"(target-cpu|target-features|tune-cpu)"="[^"]*"', "", text))
    run("llc", "-O2", "-mcpu=x86-64-v3", "-relocation-model=pic", "-filetype=obj", ir, "-o", code)
    return code, diagnostics


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--plugin", required=True)
    parser.add_argument("--harness", required=True)
    parser.add_argument("--retarget", action="store_true", help="compile AVX-512 IR for AVX2")
    known, rest = parser.parse_known_args()
    sources = [Path(word) for word in rest if not word.startswith("-")]
    flags = [word for word in rest if word.startswith("-")]
    retarget = known.retarget and "-march=x86-64-v4" in flags
    linker = "clang++" if any(source.suffix == ".cpp" for source in sources) else "clang"
    sanitizers = [flag for flag in flags if flag.startswith("-fsanitize")]

    def build_and_run(extra: list[str]) -> tuple[list[str], str]:
        with tempfile.TemporaryDirectory() as folder:
            objects, diagnostics = zip(
                *(compile_source(each, flags + extra, Path(folder), retarget) for each in sources)
            )
            program = Path(folder) / "program"
            run(linker, *sanitizers, *objects, known.harness, "-lm", "-o", program)
            return run(program).stdout.splitlines(), "".join(diagnostics)

    stock, _ = build_and_run([])
    changed, remarks = build_and_run([f"-fpass-plugin={known.plugin}", "-Rpass=lanejam", "-Rpass-missed=lanejam"])
    print(remarks, end="")
    for expected, found in zip(stock, changed, strict=True):
        if expected != found:
            sys.exit(f"without the plugin: {expected}\n   with the plugin: {found}")


if __name__ == "__main__":
    main()
