"""Each annotator's running statistics, and excluding or erasing an annotator."""
