"""Files that users bring, and files they get back.

`read.py` takes a file through three steps: `sheets`, `formats` and `interpreting`.
"""
