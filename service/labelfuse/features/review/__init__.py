"""The expert's one queue, and the older lists that are views of it."""
