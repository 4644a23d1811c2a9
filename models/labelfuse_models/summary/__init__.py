"""A group's mean rating, shares or win rate, where models answer many tasks and people a few.

A bias that the models share does not average out, however many tasks there are. So their figure is
corrected by their error on the tasks that people or random gold have checked (prediction-powered
inference: Angelopoulos et al., 2023), and the tasks' labels are never counted.
"""
