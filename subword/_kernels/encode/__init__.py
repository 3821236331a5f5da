"""The encode loop, counting and decoding."""
