"""Forms and questions. None is imported until it is opened."""
