"""Renaming and merging classes, when a project's guidelines change."""
