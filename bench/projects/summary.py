"""Prints one project's builds side by side. The first is the stock build."""

import re
from collections import Counter

from measure import Build, Result

SHOWN = 6
AUDIT_REACHED = re.compile(r"audit: [1-9]")


def commonest(names: list[str]) -> str:
    return ", ".join(f"{name} {count}" for name, count in Counter(names).most_common(SHOWN)) or "none"


def describe(build: Build, stock: Build) -> None:
    facts = build.facts
    time, size = f"{facts.compile_seconds:.1f} CPU seconds", f"{facts.code_bytes} bytes of code"
    if build is not stock:
        time += f" ({facts.compile_seconds / stock.facts.compile_seconds - 1:+.1%})"
        size += f" ({facts.code_bytes / stock.facts.code_bytes - 1:+.1%})"
    print(f"{build.site.mode.name:8} compiled in {time}, {size}; tests: {facts.tests or 'skipped'}")
    if build is not stock:
        transformed = [record for record in facts.records if record["outcome"] == "transformed"]
        refusals = [record["kind"] for record in facts.records if record["outcome"] == "refused"]
        print(f"{'':8} {len(transformed)} loops transformed: {commonest([k for r in transformed for k in r['kinds']])}")
        reached = [record for record in transformed if any(map(AUDIT_REACHED.match, record["explanation"]))]
        print(f"{'':8} the audit reached the vector code of {len(reached)} and dropped {refusals.count('failed audit')}")
        print(f"{'':8} {len(refusals)} refused: {commonest(refusals)}")
        print(f"{'':8} records: {build.site.records}")


def summarize(builds: list[Build], results: list[dict[str, Result]]) -> bool:
    """Returns whether every build gave the stock build's results, in every round."""
    for build in builds:
        describe(build, builds[0])
    stock, *others = results
    print(f"\n{'':36} {'stock, ms':>10}" + "".join(f"{build.site.mode.name:>10}" for build in builds[1:]))
    for name, result in stock.items():
        if result.seconds:
            speeds = (f"{result.seconds / jobs[name].seconds:9.2f}x" for jobs in others if name in jobs)
            print(f"{name:36} {1000 * result.seconds:10.3f}{''.join(speeds)}")
    faults = [
        f"FAIL {build.site.mode.name}: {name} gives other results"
        for build, jobs in zip(builds, results, strict=True)
        for name in stock
        if name not in jobs or len(jobs[name].digests | stock[name].digests) > 1
    ]
    print("\n".join(faults) or f"{len(stock)} results are identical in all builds and rounds")
    return bool(stock) and not faults
