"""The parts of `auto`. `labelfuse_models.methods.auto` puts them together."""
