"""The tabs of the Monitors page, and the sheet behind a city's rank."""

from pm25core.topics.monitors.panels.network import show_health, show_limits
from pm25core.topics.monitors.panels.sheet import show_sheet
from pm25core.ui.tabs import MEASURED, Tab

TABS = [
    Tab("rankings", "sheet", 40, show_sheet, of=MEASURED),
    Tab("monitors", "limits", 10, show_limits, of=MEASURED),
    Tab("monitors", "health", 20, show_health, of=MEASURED),
]
