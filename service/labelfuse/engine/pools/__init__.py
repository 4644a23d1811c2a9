"""Pools: projects that share their annotators' ids and histories, and nothing else."""
