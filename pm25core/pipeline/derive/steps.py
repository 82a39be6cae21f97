"""The steps of derivation, in order."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from pm25core.fingerprint import Fingerprint
from pm25core.pipeline.derive import aod_fusion, aod_validation, fires, land, sara, station_weather, weather
from pm25core.pipeline.derive.recipe import Derived, Recipe
from pm25core.pipeline.derive.scenes import FUSED, product_label
from pm25core.pipeline.driver import Driver
from pm25core.progress import Track
from pm25core.store import layers, recipes
from pm25core.store.database import transaction
from pm25core.store.layers import Layer
from pm25core.variables import QUALITY
from pm25core.workspace.open import Workspace

_BATCH_VALUES = 2_000_000
_BATCH_RECIPES = 100


class _Step(NamedTuple):
    description: str
    recipes: Callable[[Workspace, list[Layer]], Iterator[Recipe]]  # its name is stored, as the recipes' kind
    method: int = 1


# A step may use what those before it have made.
_STEPS = (
    _Step("Kriging weather stations", station_weather.kriged),
    _Step("Working out wind and humidity", weather.from_pairs),
    _Step("Working out rain", weather.rain),
    _Step("Working out densities", land.densities),
    _Step("Working out fire activity", fires.activity),
    _Step("Retrieving AOD with SARA", sara.retrievals),
    _Step("Working out population", land.population),
    _Step("Matching AOD with photometers", aod_validation.matches),
    _Step("Comparing AOD sensors", aod_fusion.overlaps),
    _Step("Fusing AOD", aod_fusion.fused_days),
)


def derive(workspace: Workspace, track: Track, remake: bool = False) -> list[str]:
    """Bring all that is derived up to date, and return what the user should know of it.

    What an older method made from the same inputs stays, unless `remake`.
    """
    db = workspace.db
    settings = workspace.settings.inputs
    layers.choose_layers(db, QUALITY[settings.quality], settings.modis_algorithm, settings.aod_left_out)
    stored_layers = cache(lambda: layers.load_layers(db, unused_too=True))
    notes = []
    for step in _STEPS:
        kind = step.recipes.__name__
        wanted = {}
        for inputs, make in step.recipes(workspace, stored_layers()):
            fingerprint = Fingerprint.of(kind, step.method, inputs=inputs)
            wanted[fingerprint.inputs] = fingerprint, make
        made = recipes.made_recipes(db, kind)
        current = {recipe: recipe for recipe, method in made.items() if method == step.method or not remake}
        to_make = Driver(db).work({recipe: recipe for recipe in wanted}, current).to_make
        to_forget = made.keys() - (wanted.keys() - set(to_make))
        if not (to_make or to_forget):
            continue
        with transaction(db):
            recipes.forget_recipes(db, to_forget)
        for batch in _in_batches(wanted[recipe] for recipe in track(to_make, step.description)):
            with transaction(db):
                layers.save_derived_layers(db, {fingerprint.inputs: result.layers for fingerprint, result in batch})
                recipes.record_recipes(db, [(fingerprint, result.rows) for fingerprint, result in batch])
            notes += [note for _, result in batch for note in result.notes]
        stored_layers.cache_clear()
    return notes + sara.waiting(workspace) + _unknown_products(settings.aod_left_out, stored_layers())


def _in_batches(
    wanted: Iterable[tuple[Fingerprint, Callable[[], Derived]]],
) -> Iterator[list[tuple[Fingerprint, Derived]]]:
    """What each recipe makes. Storing a small result takes longer than making it, so those are stored together."""
    batch = []
    values = 0
    for fingerprint, make in wanted:
        batch.append((fingerprint, result := make()))
        values += sum(len(layer.values) for layer in result.layers)
        if values >= _BATCH_VALUES or len(batch) == _BATCH_RECIPES:
            yield batch
            batch = []
            values = 0
    if batch:
        yield batch


def _unknown_products(left_out: list[str], stored: list[Layer]) -> list[str]:
    """A misspelt name must not pass for a product that was left out."""
    if not left_out:
        return []
    scenes = [layer for layer in stored if layer.variable == "aod" and layer.source != FUSED]
    known = sorted(set(map(product_label, scenes)))
    return [
        f"inputs.aod_left_out: no stored AOD product is called '{name}'. There are: {', '.join(known)}."
        for name in left_out
        if known and not any(name in label.lower() for label in known)
    ]
