"""The diff view: a screen of its own, imported when it is first opened."""
