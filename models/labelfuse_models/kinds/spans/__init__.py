"""The question "which stretches of this text are of which class?"."""
