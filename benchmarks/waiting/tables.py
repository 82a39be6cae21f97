"""The benchmark's tables in docs/speed.md. Each part renews only its own cells."""

from collections.abc import Mapping

from benchmarks.report import renew_cells
from benchmarks.waiting.timing import Timing

PAGE = "speed.md"
_AIMS = {
    "province": ("Shanxi's first year at 2 km, from monitors alone", "3×"),
    "province_with_aod": ("the same, with simulated AOD and weather", "3×"),
    "china": ("China's first year at 25 km, from 1,508 monitors", "3×"),
    "new_month": ("its next day, the first of a month", "4×"),
    "demo": ("`pm25 demo` to its end", "3×"),
    "compare": ("the README's `pm25 compare`", "2×"),
    "ingest": ("`ingest` of Beijing's four years, with weather", "2.5×"),
    "national": ("a day of China at 1 km, with the three maps before it", "–"),
    "disk": ("Shanxi's year on disk", "2×"),
}
_REGIONS = ("Beijing", "Po valley", "China")


def renew_aim(aim: str, released: str, now: str, ratio: float) -> None:
    rows = {work: {"aim": wanted} for work, wanted in _AIMS.values()}
    rows[_AIMS[aim][0]] |= {"0.2.0": released, "now": now, "ratio": f"{ratio:.1f}×"}
    renew_cells(PAGE, "aims", ["processor seconds (on the clock), peak GB", "0.2.0", "now", "ratio", "aim"], rows)


def in_words(timing: Timing) -> str:
    return f"{timing.cpu_seconds:.0f} ({timing.seconds:.0f}), {timing.peak_gb:.1f}"


def renew_timed_aim(aim: str, released: Timing, now: Timing) -> None:
    renew_aim(aim, in_words(released), in_words(now), released.cpu_seconds / now.cpu_seconds)


def renew_commands(region: str, released: Mapping[str, Timing], now: Mapping[str, Timing]) -> None:
    rows = {
        command: {region: f"{timing.seconds:.1f} ({released[command].cpu_seconds / timing.cpu_seconds:.1f}×)"}
        for command, timing in now.items()
    }
    renew_cells(PAGE, "commands", ["seconds on the clock (faster by)", *_REGIONS], rows)


def renew_pages(region: str, ratios: Mapping[str, float]) -> None:
    cells = {page: f"{ratio:.1f}×" for page, ratio in ratios.items()}
    renew_cells(PAGE, "pages", ["region", *cells], {region: cells})
