"""Starting work later: schedules, templates, and many tasks from one file."""
