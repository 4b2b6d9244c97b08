"""Measurements of an outlined lesion, which terms and similarity both build on."""

# Raise this when a measure changes, and train the shipped models again.
MEASURES_VERSION = "1"
