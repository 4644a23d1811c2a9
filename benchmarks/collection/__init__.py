"""`auto` on data as projects really collect it."""
