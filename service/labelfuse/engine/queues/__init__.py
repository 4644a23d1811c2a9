"""The tables through which a write asks for background work, and the loop that drains them."""
