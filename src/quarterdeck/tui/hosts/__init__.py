"""Other machines: what waits on them, and going there."""
