"""The dashboard. It shows the workspace that PM25_WORKSPACE names, else the demo."""

from pm25core.ui.page import navigation

navigation().run()
