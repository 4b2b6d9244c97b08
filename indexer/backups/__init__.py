"""Backups: a folder that holds an archive of either deployment, and restores to either."""
