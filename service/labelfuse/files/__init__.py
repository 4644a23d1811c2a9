"""Files that users bring, and files they get back."""
