"""Labels a file that has been read, with the same kinds and models as the service."""
