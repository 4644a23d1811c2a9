"""Task statuses, the change feed, disputes and drift."""
