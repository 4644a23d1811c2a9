"""What the admin key does with pools: joining, reporting, excluding and erasing."""
