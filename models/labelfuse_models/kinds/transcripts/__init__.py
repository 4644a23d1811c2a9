"""The question "what is said or written here?"."""
