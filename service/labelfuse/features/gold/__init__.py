"""Setting gold, and suggesting tasks for it."""
