"""The panes of the screen. Each draws from the mirror and owns its handlers."""
