"""One aggregation method per module. `labelfuse_models.kinds.classes.registry` lists them."""
