"""The ranking of a comparison project's items, and the pairs to ask next."""
