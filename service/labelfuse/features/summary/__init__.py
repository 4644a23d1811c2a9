"""Each group's mean rating, shares or win rates, for evaluating models."""
