"""What the text of a cell says, and the readers that make a label of it."""
