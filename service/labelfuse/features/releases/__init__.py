"""Releases: named sets of labels that never change, and the difference between two."""
