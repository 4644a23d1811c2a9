"""Setting and withdrawing gold, and its history."""
