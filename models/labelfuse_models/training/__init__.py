"""Training behind the gate, evaluating, and simulating the stop rule, for every kind."""
