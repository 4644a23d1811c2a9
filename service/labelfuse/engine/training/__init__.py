"""The jobs that train and evaluate aggregation models, and when they run by themselves."""
