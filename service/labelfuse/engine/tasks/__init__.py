"""What is stored about a task (its text, gold and current annotations), and reading it."""
