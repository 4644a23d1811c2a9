"""Spot checks of a labels file, with no server."""
