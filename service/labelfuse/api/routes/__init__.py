"""Routes translate HTTP to service calls, and do nothing else."""
