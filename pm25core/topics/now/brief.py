"""The morning brief: one printable page that needs nothing else."""

from datetime import timedelta

import pandas as pd

from pm25core.errors import Pm25Error
from pm25core.present.freshness import provisional_words
from pm25core.present.maps import scales
from pm25core.present.maps.canvas import canvas_of, names_on_canvas
from pm25core.present.maps.geography import WORST_NAMED
from pm25core.present.maps.painter import png_uri
from pm25core.present.marks import failing_maps_words
from pm25core.present.markup import legend, templates
from pm25core.present.ranges import range_words
from pm25core.present.text import Text
from pm25core.topics.day_runs.words import run_banners
from pm25core.topics.now import words
from pm25core.topics.now.situation import Situation
from pm25core.topics.outlook import words as outlook_words

_MOST_CITIES = 18  # which is what fits on the page


def morning_brief(situation: Situation, text: Text) -> str:
    snapshot, latest, ahead = situation.snapshot, situation.latest, situation.ahead
    if ahead is None:
        raise Pm25Error("There is no outlook yet. It needs monitor readings, and then `pm25 run`.")
    text = text.under(ahead.edition)
    canvas = canvas_of(snapshot)
    scale = scales.pm25_scale(snapshot)
    shown = [
        (text("outlook.map_title", day=outlook_words.weekday(day, text)), ahead.map_of(day)["pm25"])
        for day in ahead.days[:2]
    ]
    if latest:
        shown[0] = text("now.map_title", when=words.hour_words(latest.slot, text)), latest.map_of(latest.slot)["pm25"]
    yesterday = ahead.outlook.today - timedelta(1)
    cities = ahead.cities.drop_duplicates("place").set_index("place")[["label", "kind"]]
    cities["yesterday"] = ahead.measured.reindex([pd.Timestamp(yesterday)]).iloc[0]
    if latest:
        marks = [words.city_mark(row, text) for row in latest.cities.itertuples()]
        cities = cities.join(
            latest.cities.assign(mark=marks).set_index("city_id")[["monitor_mean", "mean_24h", "mark"]]
        )
    return (
        templates()
        .get_template("brief.html")
        .render(
            text=text,
            words=outlook_words,
            range_words=range_words,
            region=snapshot.settings.region,
            day=latest.slot.day if latest else ahead.outlook.today,
            cautions=[words.age_words(situation, text), failing_maps_words(snapshot, text)],
            banner=outlook_words.warning_banner(ahead, text),
            run_banners=run_banners(snapshot, text),
            now=words.now_sentence(latest, text) if latest else "",
            yesterday=text.sentences(
                outlook_words.yesterday_words(ahead, text), provisional_words(snapshot, yesterday, yesterday, text)
            ),
            yesterday_day=yesterday,
            tiles=outlook_words.outlook_tiles(ahead, text),
            maps=[(title, png_uri(canvas.picture(each, scale).quantize(255))) for title, each in shown],
            names=names_on_canvas(snapshot, tuple(cities.index[:WORST_NAMED])),
            legend=legend(scale, text.variable("pm25"), text),
            days=ahead.days,
            cities=cities.head(_MOST_CITIES),
            left_out=max(len(cities) - _MOST_CITIES, 0),
            forecasts={place: [row for _, row in rows.iterrows()] for place, rows in ahead.cities.groupby("place")},
            basis=outlook_words.basis_words(ahead, text),
            gaps=words.gaps(situation, text),
        )
    )
