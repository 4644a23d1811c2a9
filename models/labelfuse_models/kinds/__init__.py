"""Kinds of question, with a folder each. `protocol.py` says what a kind decides."""
