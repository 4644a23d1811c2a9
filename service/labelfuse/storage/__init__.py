"""All SQL lives here, one module per kind of record. Functions take an open connection."""
