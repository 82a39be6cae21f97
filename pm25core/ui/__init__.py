"""Streamlit widgets and pydeck maps that pages share."""
