"""The text classifier: its training, its predictions, and its evidence for `auto`."""
