"""What the expert labels next, what the answers prove, and when a campaign is over."""
