"""The Routes screen, and rating a result."""
