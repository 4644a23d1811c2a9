"""Every kind of file, as rows under a header. What the columns mean is for `formats` to say."""
