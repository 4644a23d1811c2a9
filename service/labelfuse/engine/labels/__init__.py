"""Reading labels, and explaining them."""
