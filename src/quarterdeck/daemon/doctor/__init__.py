"""`qd doctor`. It reads and tries things, and changes nothing."""
