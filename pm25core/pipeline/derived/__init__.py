"""Layers and tables that are made from other inputs, and made again when, and only when, those change.

Each step lists the recipes that the stored inputs call for. Whatever was made from another recipe is dropped, so
the result does not depend on the order in which files came.
"""

from functools import cache

from pm25core import __version__
from pm25core.pipeline.derived import aod_fusion, aod_validation, land, sara, station_weather, weather
from pm25core.pipeline.planning import digest
from pm25core.pipeline.workspace import Workspace
from pm25core.progress import Track
from pm25core.store import layers, recipes
from pm25core.store.database import transaction
from pm25core.variables import QUALITY

# A step may use what those before it have made.
_STEPS = {
    "Kriging weather stations": station_weather.kriged,
    "Working out wind and humidity": weather.from_pairs,
    "Working out rain": weather.rain,
    "Working out densities": land.densities,
    "Retrieving AOD with SARA": sara.retrievals,
    "Working out population": land.population,
    "Comparing AOD sensors": aod_fusion.overlaps,
    "Fusing AOD": aod_fusion.fused_days,
    "Matching AOD with photometers": aod_validation.matches,
}


def refresh_derived(workspace: Workspace, track: Track) -> list[str]:
    """Returns what the user should know about what was made."""
    db, settings, notes = workspace.db, workspace.settings.inputs, []
    layers.choose_layers(db, QUALITY[settings.quality], settings.modis_algorithm)
    stored = cache(lambda: layers.load_layers(db, unused_too=True))
    for description, step in _STEPS.items():
        kind = step.__name__
        wanted = {digest(__version__, kind, inputs): make for inputs, make in step(workspace, stored())}
        made = recipes.made_recipes(db, kind)
        if made == wanted.keys():
            continue
        with transaction(db):
            recipes.forget_recipes(db, made - wanted.keys())
        for recipe in track([recipe for recipe in wanted if recipe not in made], description):
            result = wanted[recipe]()
            with transaction(db):
                layers.save_derived_layers(db, result.layers, recipe)
                recipes.record_recipe(db, kind, recipe, result.rows)
            notes += result.notes
        stored.cache_clear()
    return notes + sara.waiting(workspace)
