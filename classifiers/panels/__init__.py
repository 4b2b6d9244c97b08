"""The panels of a figure: where each lies, and which part of the caption speaks of it."""
