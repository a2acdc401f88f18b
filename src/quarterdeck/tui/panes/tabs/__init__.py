"""What the Run pane's tabs show, as lines for a pager."""
