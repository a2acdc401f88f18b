"""Records, states, money and errors. No I/O."""
