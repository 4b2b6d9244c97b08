"""Readers, the one pipeline, and the runners that drive it."""
