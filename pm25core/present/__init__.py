"""Colours, words, charts and export files. Nothing here needs Streamlit."""
