"""Training jobs. The database row is the truth; a runner only carries its id."""
