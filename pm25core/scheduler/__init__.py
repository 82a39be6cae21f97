"""Unattended running: when a run is due, how healthy the workspace is, and whom to tell."""
