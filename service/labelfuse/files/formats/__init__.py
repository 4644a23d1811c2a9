"""What the columns and records of each platform's export mean. Each format yields entries."""
