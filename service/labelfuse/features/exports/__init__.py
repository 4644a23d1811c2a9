"""Whole projects as JSON Lines, CSV or Parquet."""
