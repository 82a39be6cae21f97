"""The dashboard. It shows the workspace that PM25_WORKSPACE names, else the demo."""

from pm25core.ui.shell import run_page

if __name__ == "__main__":
    run_page()
