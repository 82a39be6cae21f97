"""The tabs of the Edit page."""

from pm25core.topics.editing.panels.activity import show_journal
from pm25core.topics.editing.panels.corrections import show_corrections
from pm25core.topics.editing.panels.places import show_places
from pm25core.topics.editing.panels.settings import show_settings
from pm25core.topics.editing.panels.upload import show_upload
from pm25core.ui.tabs import Tab

TABS = [
    Tab("edit", "upload", 10, show_upload),
    Tab("edit", "correct", 20, show_corrections),
    Tab("edit", "settings", 30, show_settings),
    Tab("edit", "places", 35, show_places),
    Tab("edit", "journal", 40, show_journal),
]
