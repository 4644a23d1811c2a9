"""Reading a file that a browser sends, so that its user can check it before it is stored."""
