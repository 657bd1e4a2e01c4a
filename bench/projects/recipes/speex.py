"""SpeexDSP's resampler, as programs embed it: in floating point, without its SSE intrinsics."""

from pathlib import Path

from commands import Command
from project import Project, Site
from sources import from_debian


def settings(site: Site) -> list[str]:
    return ["-DOUTSIDE_SPEEX", "-DRANDOM_PREFIX=speex", "-DFLOATING_POINT", f"-I{site.source}/include/speex"]


class Speex(Project):
    name = "speex"

    def fetch(self) -> Path:
        return from_debian("speexdsp")

    def build(self, site: Site) -> list[Path]:
        return site.compile("c", ["-O2", *settings(site)], [site.source / "libspeexdsp/resample.c"])

    def workload(self, site: Site, code: list[Path]) -> Command:
        return site.link_workload("c", "speex.c", settings(site), code)
