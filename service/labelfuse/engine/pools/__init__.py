"""What a pool's projects learn from each other: its model, and when that is trained."""
