"""Charts as Vega-Lite specifications. They are plain dictionaries, which cost a page nothing to build."""
