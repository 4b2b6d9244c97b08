"""Readers turn files into items, ready for the pipeline."""
