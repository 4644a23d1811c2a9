"""Deleting tasks and projects, and clearing away what deletions leave behind."""
