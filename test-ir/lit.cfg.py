"""The lit suite. README.md lists its substitutions and features."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import lit.formats

DEBIAN_LLVM = "/usr/lib/llvm-22/bin"
AVX512 = {"avx512f", "avx512vl", "avx512bw", "avx512dq", "avx512cd"}

suite = Path(__file__).resolve().parent
inputs = suite / "Inputs"
output = suite.parent / "target" / "lit"
plugin = Path(os.environ.get("LANEJAM_PLUGIN") or suite.parent / "target/release/liblanejam.so").resolve()
llvm = Path(os.environ.get("LANEJAM_LLVM_BIN") or DEBIAN_LLVM).resolve()
for needed in (plugin, llvm / "clang", llvm / "opt"):
    if not needed.exists():
        lit_config.fatal(f"{needed} is missing; build the plugin, or set LANEJAM_PLUGIN and LANEJAM_LLVM_BIN")

config.name = "lanejam"
config.test_format = lit.formats.ShTest()
config.suffixes = [".c", ".cpp", ".f90", ".ll", ".rs", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(suite)
config.test_exec_root = str(output)
# Other distributions of LLVM leave out FileCheck, `not` and split-file.
config.environment["PATH"] = os.pathsep.join([str(llvm), DEBIAN_LLVM, os.environ["PATH"]])
config.environment.update({name: os.environ[name] for name in ("HOME", "RUSTUP_HOME") if name in os.environ})


def ask(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def llvm_major(banner):
    return re.findall(r"LLVM version:? (\d+)", banner)


cpu = set(Path("/proc/cpuinfo").read_text().split())
has_avx512 = AVX512 <= cpu and "retarget" not in lit_config.params
runtimes = Path(ask(llvm / "clang", "-print-resource-dir").strip())
features = {
    "avx2": {"avx2", "fma", "bmi2"} <= cpu,
    "avx512": has_avx512,
    "vbmi2": has_avx512 and "avx512_vbmi2" in cpu,
    "flang": (llvm / "flang").exists(),
    "lld": (llvm / "ld.lld").exists(),
    "rustc": shutil.which("rustc") and llvm_major(ask("rustc", "-vV")) == llvm_major(ask(llvm / "opt", "--version")),
    "qemu": shutil.which("qemu-x86_64"),
    "sanitizers": any(runtimes.glob("lib/*/libclang_rt.asan*.a")),
    "aarch64": "aarch64" in ask(llvm / "clang", "-print-targets"),
}
config.available_features.update(name for name, present in features.items() if present)

output.mkdir(parents=True, exist_ok=True)
harness = output / "harness.o"
subprocess.run([llvm / "clang", "-O1", "-fPIC", "-c", inputs / "harness.c", "-o", harness], check=True)
config.environment["CPATH"] = str(inputs)

load = f"-fpass-plugin={plugin}"
report = "-Rpass=lanejam -Rpass-missed=lanejam"
retarget = "" if has_avx512 else " --retarget"
config.substitutions += [
    ("%compare", f"{sys.executable} {inputs / 'compare.py'} --plugin={plugin} --harness={harness}{retarget}"),
    ("%generate", f"{sys.executable} {inputs / 'generate.py'}"),
    ("%remarks", f"clang -O2 -g {load} {report} -fno-caret-diagnostics -S -emit-llvm -o /dev/null"),
    ("%ir", f"clang -O2 {load} -S -emit-llvm -o -"),
    ("%asm", f"clang -O2 {load} -S -o -"),
    ("%opt", f"opt -load-pass-plugin={plugin} -pass-remarks=lanejam -pass-remarks-missed=lanejam"),
    ("%load", f"{load} {report}"),
    # Scalarized code inserts lanes and extracts every one. Vector code extracts only the last, as its carry.
    ("%unscalarized", "--implicit-check-not='{{vpinsr|vinsertps|(vpextr[bwd]|vextractps).[$]1,}}'"),
    ("%plugin", str(plugin)),
    ("%harness", str(harness)),
    ("%inputs", str(inputs)),
    ("%avx2", "-march=x86-64-v3"),
    ("%avx512", "-march=x86-64-v4 -mprefer-vector-width=512"),
]
