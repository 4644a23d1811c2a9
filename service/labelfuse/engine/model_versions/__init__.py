"""Trained models: storing, loading, promoting and rolling back."""
