"""The table and the chart that compare all projects."""

from dataclasses import dataclass
from statistics import geometric_mean

from chart import BLUE, BROWN, GREY, Bar
from measure import Build
from mode import PROCESSORS, Mode
from summary import speeds


@dataclass
class Row:
    """One build with the plugin. Every figure is a ratio to the stock build, except `speed_against_gcc`."""

    project: str
    mode: Mode
    speed: float
    speed_against_gcc: float | None
    worst_call: str
    worst_speed: float
    compile_time: float
    code_size: float


def rows_of(project: str, builds: list[Build]) -> list[Row]:
    stock = builds[0]
    gcc = next((build for build in builds if build.site.mode.is_gcc), None)
    return [
        Row(
            project=project,
            mode=build.site.mode,
            speed=geometric_mean(calls.values()),
            speed_against_gcc=geometric_mean(speeds(build, gcc).values()) if gcc else None,
            worst_call=min(calls, key=calls.__getitem__),
            worst_speed=min(calls.values()),
            compile_time=build.facts.compile_seconds / stock.facts.compile_seconds,
            code_size=build.facts.code_bytes / stock.facts.code_bytes,
        )
        for build in builds
        if build.site.mode.plugin and (calls := speeds(build, stock))
    ]


def caption(mode: Mode) -> str:
    processor = PROCESSORS[mode.march]
    words = [f"-march={processor}" if processor else "no -march"]
    if mode.options:
        words.append(f"LANEJAM={mode.options}")
    if mode.keeps_records:
        words.append("keeping records")
    return ", ".join(words)


def mean(ratios: list[float | None]) -> str:
    known = [ratio for ratio in ratios if ratio]
    return f"{geometric_mean(known):.2f}x" if known else ""


def line(label: str, rows: list[Row]) -> str:
    worst = min(rows, key=lambda row: row.worst_speed)
    cells = [
        label,
        mean([row.speed for row in rows]),
        mean([row.speed_against_gcc for row in rows]),
        f"{worst.worst_speed:.2f}x: {worst.worst_call}",
        mean([row.compile_time for row in rows]),
        mean([row.code_size for row in rows]),
    ]
    return f"| {' | '.join(cells)} |"


def tables(rows: list[Row]) -> str:
    """One Markdown table for each mode."""
    lines = []
    for mode in dict.fromkeys(row.mode for row in rows):
        chosen = [row for row in rows if row.mode == mode]
        lines.append(f"| {caption(mode)} | Against stock | Against GCC 16 | Worst call | Compile time | Code |")
        lines.append("|---|---|---|---|---|---|")
        lines += [line(row.project, [row]) for row in chosen]
        lines += [line("**Geometric mean**", chosen), ""]
    return "\n".join(lines)


def bars(rows: list[Row]) -> list[Bar]:
    drawn = []
    for row in rows:
        label = f"{row.project}, {caption(row.mode)}"
        drawn.append(Bar(label, row.speed, BLUE if PROCESSORS[row.mode.march] else BROWN))
        if row.speed_against_gcc:
            drawn.append(Bar("the same by GCC 16", row.speed / row.speed_against_gcc, GREY))
    return drawn
