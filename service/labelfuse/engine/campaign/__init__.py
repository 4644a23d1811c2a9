"""The ledger of the expert's draws, and what follows from it: the bound, the bar and the end."""
