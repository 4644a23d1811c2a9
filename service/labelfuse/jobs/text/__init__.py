"""The `bert` job."""
