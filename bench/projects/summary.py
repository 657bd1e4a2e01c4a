"""Prints one project's builds for one processor side by side. The first is the stock build."""

import json
import re
from collections import Counter

from measure import Build

SHOWN = 6
AUDIT_REACHED = re.compile(r"audit: [1-9]")


def commonest(names: list[str]) -> str:
    return ", ".join(f"{name} {count}" for name, count in Counter(names).most_common(SHOWN)) or "none"


def speeds(build: Build, other: Build) -> dict[str, float]:
    """How many times as fast as in `other` each timed call is in `build`."""
    return {
        name: other.results[name].seconds / result.seconds
        for name, result in build.results.items()
        if result.seconds and name in other.results
    }


def describe_records(build: Build) -> None:
    records = [json.loads(line) for line in build.site.records.read_text().splitlines()]
    transformed = [record for record in records if record["outcome"] == "transformed"]
    kinds = [kind for record in transformed for kind in record["kinds"]]
    reached = [record for record in transformed if any(map(AUDIT_REACHED.match, record["explanation"]))]
    refusals = [record["kind"] for record in records if record["outcome"] == "refused"]
    print(f"{'':8} {len(transformed)} loops transformed: {commonest(kinds)}")
    print(f"{'':8} the audit reached the vector code of {len(reached)} and dropped {refusals.count('failed audit')}")
    print(f"{'':8} {len(refusals)} refused: {commonest(refusals)}")


def describe(build: Build) -> None:
    facts = build.facts
    cost = f"{facts.compile_seconds:.1f} CPU seconds, {facts.code_bytes} bytes of code"
    print(f"{build.site.mode.name:8} {cost}, in {build.site.folder}")
    if facts.tests:
        print(f"{'':8} tests: {facts.tests}")
    if build.site.mode.keeps_records:
        describe_records(build)


def print_calls(stock: Build, others: list[Build]) -> None:
    columns = [speeds(build, stock) for build in others]
    print(f"\n{'':52} {'stock, ms':>10}" + "".join(f"{build.site.mode.name:>10}" for build in others))
    for name, result in stock.results.items():
        if result.seconds:
            cells = (f"{column[name]:9.2f}x" if name in column else f"{'':10}" for column in columns)
            print(f"{name:52} {1000 * result.seconds:10.3f}{''.join(cells)}")


def summarize(builds: list[Build]) -> bool:
    """Returns whether every build gave the stock build's results, in every round. GCC may round otherwise."""
    stock, *others = builds
    for build in builds:
        describe(build)
    print_calls(stock, others)
    faults = [
        f"FAIL {build.site.mode.name}: {name} gives other results"
        for build in builds
        if not build.site.mode.is_gcc
        for name, expected in stock.results.items()
        if name not in build.results or len(build.results[name].digests | expected.digests) > 1
    ]
    if not stock.results:
        faults.append("FAIL the workload made no call")
    print("\n".join(faults) or f"{len(stock.results)} results are identical in all LLVM builds and rounds")
    return not faults
