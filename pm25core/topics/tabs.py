"""The tabs of each page, gathered from the topics' folders."""

import pkgutil
from functools import cache
from importlib import import_module
from importlib.util import find_spec

from pm25core import topics
from pm25core.ui.page import View
from pm25core.ui.tabs import Tab


def show_tabs(view: View, page: str, selection: object = None, opening: str | None = None, **in_titles: object) -> None:
    """Only the open one is worked out."""
    own = [tab for tab in _every_tab() if tab.page == page and tab.is_of(view.text.pollutant)]
    offered = {tab.name: tab for tab in own if tab.is_offered(view, selection)}
    name, container = view.address.tabs(
        "tab", {name: view.text(f"{page}.tab_{name}", **in_titles) for name in offered}, opening
    )
    with container:
        offered[name].show(view, selection)


@cache
def _every_tab() -> list[Tab]:
    names = (
        f"{each.name}.panels" for each in pkgutil.iter_modules(topics.__path__, f"{topics.__name__}.") if each.ispkg
    )
    tabs = [tab for name in names if find_spec(name) for tab in getattr(import_module(name), "TABS", [])]
    return sorted(tabs, key=lambda tab: tab.order)
