"""What the text of a cell means, in any kind of file."""
