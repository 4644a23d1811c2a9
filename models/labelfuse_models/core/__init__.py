"""The arrays, counts and scores that every kind of question is built from."""
