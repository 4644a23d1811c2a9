"""Handing out tasks to annotators, and the leases on them."""
