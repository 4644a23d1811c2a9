"""Annotations as they come in, are edited and are retracted, with their history."""
