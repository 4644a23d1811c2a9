"""The `bert` job, which fine-tunes the classifier."""
