"""labelfuse: an online label-aggregation service."""
