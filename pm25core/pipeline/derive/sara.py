"""AOD at 500 m for each MODIS scene whose radiance, geolocation, surface reflectance and photometer are all in."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial

import pandas as pd

from pm25core.clock import local_time
from pm25core.observations import aerosol
from pm25core.observations.aerosol import StoredInput
from pm25core.pipeline.derive.recipe import Derived, Recipe
from pm25core.pipeline.ingest.layers import to_layers
from pm25core.readers.shapes import Pixels
from pm25core.retrieval.calibration import Photometer, calibrate
from pm25core.retrieval.sara import retrieve
from pm25core.retrieval.swath import Declined, assemble
from pm25core.store.layers import Layer
from pm25core.workspace.open import Workspace

PRODUCT = "SARA 500 m"
_FILES = {"radiance": "MOD02HKM", "geometry": "MOD03", "surface": "MOD09GA"}


@dataclass(frozen=True)
class _Scene:
    source: str
    time: datetime
    inputs: dict[str, list[StoredInput]]  # by role
    photometry: str | None  # a digest of the day's

    @property
    def missing(self) -> list[str]:
        files = [name for role, name in _FILES.items() if not self.inputs[role]]
        return files if self.photometry else [*files, "a photometer in the region on that day"]


def retrievals(workspace: Workspace, layers: list[Layer]) -> Iterator[Recipe]:
    for scene in _scenes(workspace):
        if not scene.missing:
            inputs = [stored.digest for role in _FILES for stored in scene.inputs[role]]
            yield (inputs, scene.photometry), partial(_retrieve, workspace, scene)


def waiting(workspace: Workspace) -> list[str]:
    scenes = [scene for scene in _scenes(workspace) if scene.missing]
    if not scenes:
        return []
    last = scenes[-1]
    return [
        f"SARA scenes that are waiting: {len(scenes):,}. The latest, {_label(last)}, lacks {', '.join(last.missing)}."
    ]


def _scenes(workspace: Workspace) -> list[_Scene]:
    stored: dict[tuple[object, ...], list[StoredInput]] = {}
    for each in aerosol.scene_inputs(workspace.db):
        stored.setdefault((each.role, each.source, each.time or each.day), []).append(each)
    swaths = {(each.time, each.source) for found in stored.values() for each in found if each.time}
    measured = aerosol.photometry_digests(workspace.db) if swaths else {}
    return [
        _Scene(
            source,
            time,
            {role: stored.get((role, source, time.date() if role == "surface" else time), []) for role in _FILES},
            measured.get(local_time(time, workspace.settings.region.timezone).date()),
        )
        for time, source in sorted(swaths)
    ]


def _label(scene: _Scene) -> str:
    return f"{scene.source} {scene.time:%F %H:%M} UTC"


def _retrieve(workspace: Workspace, scene: _Scene) -> Derived:
    db = workspace.db
    record = {"source": scene.source, "time": scene.time}
    load = partial(aerosol.load_scene_fields, db)
    sites = aerosol.photometers_at(db, scene.time).astype({"elevation": float, "ssa": float})
    photometers = [Photometer(**row) for row in sites.to_dict("records")]
    try:
        swath = assemble(
            load(scene.inputs["radiance"][0]),
            load(scene.inputs["geometry"][0]),
            ((tile.grid, load(tile)) for tile in scene.inputs["surface"] if tile.grid),
        )
        fit = calibrate(swath, photometers, workspace.grid)
    except Declined as reason:
        rows = pd.DataFrame([record | {"declined": str(reason)}])
        return Derived(rows={"sara_scenes": rows}, notes=[f"SARA declined {_label(scene)}: {reason}."])
    aod = retrieve(swath.observed(fit.photometer.elevation), fit.ssa, fit.asymmetry)
    pixels = Pixels(
        "aod", swath.spread(aod), swath.lon, swath.lat, 0.5, scene.time, source=scene.source, product=PRODUCT
    )
    retrieved = int(pd.notna(aod).sum())
    record |= {
        "site": fit.photometer.site,
        "photometer_aod": fit.photometer.aod,
        "ssa": fit.ssa,
        "asymmetry": fit.asymmetry,
        "ssa_measured": fit.ssa == fit.photometer.ssa,
        "clear_pixels": len(aod),
        "retrieved_pixels": retrieved,
    }
    note = (
        f"SARA retrieved {retrieved:,} of {len(aod):,} clear pixels of {_label(scene)}, calibrated at "
        f"{fit.photometer.site} (AOD {fit.photometer.aod:.3f}, albedo {fit.ssa:.2f}, asymmetry {fit.asymmetry:.2f})."
    )
    layers = to_layers(pixels, workspace.grid, workspace.settings.region.timezone)
    return Derived(layers, {"sara_scenes": pd.DataFrame([record])}, [note])
