"""The way from a posted annotation to a label, and the models behind it."""
