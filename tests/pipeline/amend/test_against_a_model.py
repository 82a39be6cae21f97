"""Random deliveries, renames, withdrawals and undos, beside a plain model of the rule."""

import random
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from pm25core.store.snapshot import open_snapshot
from tests.support.record import PLACES, day, in_force, save
from tests.support.region import make_workspace, ok

pytestmark = pytest.mark.slow

STATIONS = PLACES[::2]
INVALID = "invalid"


@dataclass
class Delivery:
    paths: list  # where it has lain, and since which step
    said: dict  # a value, or INVALID, by station and day
    step: int
    blanks: list
    withdrawn: bool = False


def reissued(new, blanks, older):
    """Each station's span, where three quarters of its older rows there are at days that are mostly given again."""
    old = {key for each in older for key in each.said if any(name == key[0] for name, _ in new)}
    days = [when for _, when in new]
    old = {key for key in old if min(days) <= key[1] <= max(days)}
    again = {when for _, when in old if np.mean([key in new or key in blanks for key in old if key[1] == when]) >= 0.5}
    spans = {}
    for station in {name for name, _ in new}:
        own = [when for name, when in new if name == station]
        within = [key for key in old if key[0] == station and min(own) <= key[1] <= max(own)]
        if within and np.mean([key in new or key in blanks or key[1] in again for key in within]) >= 0.75:
            spans[station] = min(own), max(own)
    return spans


def model(deliveries, withdrawn_stations):
    """The rule: of the deliveries that are neither withdrawn nor covered by a later version, the latest speaks."""

    def lay_before(old, new):
        return new.step > old.step and any(path == new.paths[0][0] and since < new.step for path, since in old.paths)

    live = [each for each in deliveries if not each.withdrawn]
    covers = {
        new.step: reissued(new.said, new.blanks, [old for old in deliveries if lay_before(old, new)]) for new in live
    }
    values = {}
    for old in live:
        for (station, when), value in old.said.items():
            spans = [covers[new.step].get(station) for new in live if lay_before(old, new)]
            if not any(span and span[0] <= when <= span[1] for span in spans):
                values[station, when] = value
    hidden = {
        (station, day(offset)) for station, first, last in withdrawn_stations for offset in range(first, last + 1)
    }
    return {key: value for key, value in values.items() if value != INVALID and key not in hidden}


def as_table(said, blanks=()):
    rows = [
        (*key, None if value == INVALID else value, INVALID if value == INVALID else "") for key, value in said.items()
    ]
    rows += [(*key, None, "") for key in blanks if key not in said]
    return pd.DataFrame(rows, columns=["station_id", "date", "pm25", "flag"]).merge(STATIONS)


@pytest.mark.parametrize("seed", [0, pytest.param(3, marks=pytest.mark.slow)])
def test_values_in_force_follow_the_rule_and_maps_equal_a_fresh_workspaces(tmp_path, seed):
    rng = random.Random(seed)
    folder = make_workspace(tmp_path, "--model", "kriging")
    keys = [(station, day(offset)) for station in STATIONS["station_id"] for offset in range(5)]
    names = [tmp_path / "files" / name for name in ("a.csv", "b.csv", "east/a.csv")]
    deliveries, lying, withdrawals = [], {}, {}
    for step in range(30):
        action = rng.choice(["deliver"] * 4 + ["rename", "file", "station", "undo", "run"]) if lying else "deliver"
        if action == "deliver":
            said = {key: round(rng.uniform(20, 90), 3) for key in rng.sample(keys, rng.randint(3, 20))}
            said |= dict.fromkeys(rng.sample(keys, 2), INVALID)
            path = save(rng.choice(names), as_table(said, blanks := rng.sample(keys, 3)))
            lying[path] = Delivery([(path, step)], said, step, blanks)
            deliveries.append(lying[path])
            ok("ingest", folder, path)
        elif action == "rename":
            old = rng.choice(list(lying))
            names.append(new := old.rename(old.with_name(f"renamed{step}.csv")))
            lying[new] = lying.pop(old)
            lying[new].paths.append((new, step))
            assert "1 already known" in ok("ingest", folder, new).output
        elif action == "file" and not lying[path := rng.choice(list(lying))].withdrawn:
            ok("withdraw", folder, "--file", path, "--reason", "test")
            lying[path].withdrawn = True
            withdrawals[len(withdrawals) + 1] = lying[path]
        elif action == "station":
            span = (rng.choice(sorted({name for name, _ in deliveries[0].said})), *sorted(rng.choices(range(5), k=2)))
            ok(
                "withdraw",
                folder,
                "--station",
                span[0],
                "--from",
                day(span[1]),
                "--to",
                day(span[2]),
                "--reason",
                "test",
            )
            withdrawals[len(withdrawals) + 1] = span
        elif action == "undo" and (numbers := [number for number, what in withdrawals.items() if what]):
            ok("withdraw", folder, "--undo", number := rng.choice(numbers))
            if isinstance(withdrawals[number], Delivery):
                withdrawals[number].withdrawn = False
            withdrawals[number] = None
        elif action == "run":
            ok("run", folder)
        wanted = model(deliveries, [what for what in withdrawals.values() if isinstance(what, tuple)])
        assert in_force(folder) == wanted, (step, action)

    fresh = make_workspace(tmp_path, "--model", "kriging", name="fresh")
    save(fresh / "inbox/all.csv", as_table(wanted))
    maps = []
    for each in (folder, fresh):
        ok("run", each)
        snapshot = open_snapshot(each)
        maps.append({slot: snapshot.map_image(slot).bands["pm25"] for slot in snapshot.slots})
    assert maps[0]
    np.testing.assert_equal(*maps)
