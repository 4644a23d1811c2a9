"""One aggregation method per module. `labelfuse_models.registry` lists them."""
