"""Git: worktrees, commits, merges and the user's checkout."""
