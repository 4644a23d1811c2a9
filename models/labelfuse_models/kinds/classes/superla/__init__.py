"""The parts of SuperLA. Only `inputs` can be imported without torch."""
