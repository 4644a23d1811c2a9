"""Speed and memory, each figure against a baseline measured in the same run."""
