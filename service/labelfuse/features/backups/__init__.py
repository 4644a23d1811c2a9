"""Backing up and restoring projects."""
