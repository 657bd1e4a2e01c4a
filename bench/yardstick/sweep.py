"""Times every schedule that the options can ask for, against the one that the cost model chooses."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import geometric_mean

from build import build, machine_code
from kernel import Kernel
from timing import time_builds

WIDTHS = (4, 8, 16, 32, 64)
FACTORS = (1, 2, 3, 4, 6, 8)
CHOSEN, FINALISTS = "chosen", 3


def distinct_builds(kernel: Kernel, command: list[str]) -> dict[str, Path]:
    """One build for each different piece of machine code, named by its options."""
    jams = [f";jam={factor}" for factor in FACTORS] if kernel.depth > 1 else [""]
    asked = {CHOSEN: "", "none": "skip=*"} | {f"width={w}{jam}": f"force;width={w}{jam}" for w in WIDTHS for jam in jams}
    with ThreadPoolExecutor(2) as pool:
        built = pool.map(lambda options: build(kernel.path, command, options=options), asked.values())
    by_code: dict[bytes, tuple[str, Path]] = {}
    for name, binary in zip(asked, built):
        by_code.setdefault(machine_code(binary), (name, binary))
    return dict(by_code.values())


def sweep(kernel: Kernel, command: list[str], size: str, rounds: int) -> tuple[str, float]:
    """The fastest schedule, and the chosen one's time as a multiple of its time."""

    def timed(builds: dict[str, Path]) -> dict[str, float]:
        rows = [time_builds(kernel, builds, size, p, rounds) for p in kernel.densities]
        return {name: geometric_mean(row[name] for row in rows) for name in builds}

    builds = distinct_builds(kernel, command)
    heats = timed(builds)
    # The least of many noisy times is too low, so the best few run again.
    final = timed({name: builds[name] for name in [CHOSEN, *sorted(heats, key=heats.__getitem__)[:FINALISTS]]})
    best = min(final, key=final.__getitem__)
    return best, final[CHOSEN] / final[best]
