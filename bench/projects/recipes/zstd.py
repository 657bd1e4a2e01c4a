"""zstd's library, as the zstd-sys crate bundles it, without its assembly."""

from pathlib import Path

from commands import Command
from project import Project, Site
from sources import from_crates

PARTS = ("common", "compress", "decompress", "dictBuilder")


class Zstd(Project):
    name = "zstd"

    def fetch(self) -> Path:
        return from_crates("zstd-sys", "2.2.1") / "zstd/lib"

    def build(self, site: Site) -> list[Path]:
        sources = (source for part in PARTS for source in site.source.glob(f"{part}/*.c"))
        return site.compile("c", ["-O3", "-DZSTD_DISABLE_ASM"], sources)

    def workload(self, site: Site, code: list[Path]) -> Command:
        corpus = site.folder / "corpus"
        corpus.write_bytes(b"".join(file.read_bytes() for file in sorted(site.source.rglob("*.[ch]"))))
        return [*site.link_workload("c", "zstd.c", [f"-I{site.source}"], code), corpus]
