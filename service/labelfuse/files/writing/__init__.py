"""The tables that users get back."""
