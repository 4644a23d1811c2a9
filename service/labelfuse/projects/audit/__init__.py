"""The log of what was done with admin rights."""
