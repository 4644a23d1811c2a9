"""A toy kind of question, which shows that a kind needs nothing outside its own folder."""
