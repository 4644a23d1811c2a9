"""What a connection must know of Label Studio, as of its version 1.23."""
