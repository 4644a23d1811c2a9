"""What a dataset says of its annotators, and of the project as a whole."""
