"""A month's mean map. Its sums are carried from run to run, so a daily run reads only the maps that it remade."""

from collections import Counter

import numpy as np

from pm25core.fingerprint import Fingerprint
from pm25core.models import model_class
from pm25core.pipeline.publish.map_values import MapReader
from pm25core.store.cache import ArrayCache
from pm25core.store.mapfiles import MapImage
from pm25core.store.records import MapRecord
from pm25core.workspace.open import Workspace

_METHOD = 1
_BANDS = ("pm25", "retrieval_share", "beyond_reach", "share_of_days_over")
# This month's, and the last one's while its final days are still being remade.
_SAVED_SUMS = 2
# Smaller maps are read again as quickly as their sums.
_WORTH_SAVING_CELLS = 100_000


def month_mean(workspace: Workspace, reader: MapReader, maps: list[MapRecord]) -> MapImage:
    """Of one month's maps, in order. Each day counts once, however many overpasses it had."""
    cells = len(workspace.zones.cells)
    maps_a_day = Counter(record.slot.day for record in maps)
    saved = ArrayCache(workspace.folder, "month_sums", _SAVED_SUMS)
    name = f"{maps[0].slot.day:%Y-%m}"

    def digest(count: int) -> str:
        terms = [(record.path, maps_a_day[record.slot.day]) for record in maps[:count]]
        levels = [workspace.settings.standard.edition_on(record.slot.day).thresholds for record in maps[:count]]
        return Fingerprint.of("month sums", _METHOD, maps=terms, levels=levels).key

    # Tomorrow's readings will change the latest days' maps, and no others.
    unsettled_days = model_class(workspace.settings.model.name).days_after
    settled = sum((maps[-1].slot.day - record.slot.day).days >= unsettled_days for record in maps)
    done, sums = 0, np.zeros((len(_BANDS), cells))
    for count in range(len(maps) - 1, 0, -1):
        if (found := saved.load(name, digest(count))) is not None:
            done, sums = count, found
            break
    for count, record in enumerate(maps[done:], start=done + 1):
        _add(sums, workspace, reader, record, 1 / maps_a_day[record.slot.day])
        if count == settled and cells > _WORTH_SAVING_CELLS:
            saved.save(name, digest(count), sums)
    means = {band: workspace.frame.image(total / len(maps_a_day)) for band, total in zip(_BANDS, sums, strict=True)}
    # The band is optional, and the latest maps are the likeliest to have it.
    if all(reader.values(record.path).beyond_reach is None for record in reversed(maps)):
        del means["beyond_reach"]
    if all(record.slot.kind != "day" for record in maps):
        del means["share_of_days_over"]
    return MapImage(workspace.frame.grid, means, {"days": str(len(maps_a_day))})


def _add(sums: np.ndarray, workspace: Workspace, reader: MapReader, record: MapRecord, weight: float) -> None:
    values = reader.values(record.path)
    is_over = None
    if record.slot.kind == "day":
        is_over = workspace.settings.standard.edition_on(record.slot.day).exceeds_daily_limit(values.pm25)
    for total, band in zip(sums, (*values, is_over), strict=True):
        if band is not None:
            total += band if weight == 1 else np.float64(weight) * band
