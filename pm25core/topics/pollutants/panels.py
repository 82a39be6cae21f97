"""The choice of a pollutant, which is the same on every page."""

from pm25core.periods import Period
from pm25core.topics.pollutants.figures import days_with, offered
from pm25core.topics.question import INDEX
from pm25core.ui.page import View, show


def pick_pollutant(view: View, with_index: bool = True) -> View:
    """The view of the chosen one, which its text names. Where there is only one, there is no control."""
    text = view.text
    names = [name for name in offered(view.snapshot) if with_index or name != INDEX]
    if len(names) == 1:
        return view.of(names[0])
    options = {name: text.name("variable", name) for name in names}
    return view.of(view.address.select("pollutant", text("column.pollutant"), options, width=130))


def show_unfinished_day(view: View, period: Period) -> None:
    """A day can have enough hours before it is over."""
    today = view.snapshot.published_on
    if period.first <= today <= period.last and today in days_with(view.snapshot, view.text.pollutant)[-1:]:
        show("caution", view.text("common.day_not_over", day=view.text.day(today)))
