"""Keeping a project in step with a labelling platform, in both directions."""
