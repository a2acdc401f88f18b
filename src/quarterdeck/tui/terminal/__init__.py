"""The terminals pane. The daemon emulates; this only paints rows and forwards keys."""
