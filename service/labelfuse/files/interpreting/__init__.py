"""The third step of reading: from entries to votes and gold, with an account of every row."""
