"""Getting a task's work out: review, landing, undo, pull requests, verifying and the disk."""
