"""The `labelfuse` command. Heavy modules are imported by the commands that need them."""
