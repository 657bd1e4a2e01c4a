"""stb's image libraries with their default settings, under which the JPEG decoder uses SSE2 intrinsics."""

from pathlib import Path

from commands import Command
from project import Project, Site
from sources import from_debian

LIBRARIES = ("stb_image", "stb_image_write", "stb_image_resize", "stb_dxt")


class Stb(Project):
    name = "stb"

    def fetch(self) -> Path:
        return from_debian("libstb")

    def build(self, site: Site) -> list[Path]:
        implementations = [f"-D{library.upper()}_IMPLEMENTATION" for library in LIBRARIES]
        headers = [site.source / f"{library}.h" for library in LIBRARIES]
        # stb_dxt.h calls memcpy without declaring it.
        return site.compile("c", ["-O2", "-xc", "-include", "string.h", *implementations], headers)

    def workload(self, site: Site, code: list[Path]) -> Command:
        return site.link_workload("c", "stb.c", [f"-I{site.source}"], code)
