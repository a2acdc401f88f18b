"""The Schedules screen, templates, and many tasks from one file."""
