"""The question "where in this image is each object, and of which class?"."""
