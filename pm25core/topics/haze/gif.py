"""An episode as an animated GIF."""

import io

from matplotlib.patheffects import withStroke
from PIL import Image

from pm25core.periods import Period
from pm25core.present.exports.pictures import Sheet
from pm25core.present.maps.fields import estimate_layer
from pm25core.present.maps.geography import worst_of
from pm25core.present.maps.scales import pm25_scale
from pm25core.present.text import Text
from pm25core.store.snapshot import Snapshot
from pm25core.topics.fires.figures import fire_marks
from pm25core.topics.haze.story import Story

_BLENDS = 3  # pictures between one map and the next


def episode_gif(snapshot: Snapshot, story: Story, text: Text) -> bytes:
    sheet = Sheet(snapshot, 85, pm25_scale(snapshot), worst_of(story.cities["highest"]), text)
    sheet.add_legend(text.variable("pm25"))
    (track,) = sheet.axes.plot(
        [],
        [],
        "o-",
        color="#0B4F6C",
        markersize=4,
        path_effects=[withStroke(linewidth=4, foreground="white")],
        zorder=6,
    )
    maps = []
    for shown, (slot, image) in enumerate(zip(story.frames.index, story.images, strict=True), start=1):
        sheet.show(estimate_layer(image, fire_marks(snapshot, Period(slot.day, slot.day))))
        track.set_data(*story.frames[["east", "north"]][:shown].dropna().to_numpy(float).T)
        sheet.title.set_text(f"{snapshot.settings.region.name} · {text.slot(slot)}")
        early = text("picture.provisional") if slot.day in snapshot.provisional else ""
        sheet.subtitle.set_text(text.sentences(early, text("haze.picture_note")))
        maps.append(sheet.render())
    palette = maps[int(story.frames["is_peak"].argmax())].quantize(255)
    frames = []
    durations = []
    for current, following in zip(maps, [*maps[1:], None], strict=True):
        blends = (
            [Image.blend(current, following, (step + 1) / (_BLENDS + 1)) for step in range(_BLENDS)]
            if following
            else []
        )
        frames += [each.quantize(palette=palette, dither=Image.Dither.NONE) for each in (current, *blends)]
        durations += [600 if following else 1500, *[70] * len(blends)]
    stream = io.BytesIO()
    frames[0].save(stream, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
    return stream.getvalue()
