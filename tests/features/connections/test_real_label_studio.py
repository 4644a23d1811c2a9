"""What only a real Label Studio can show."""
