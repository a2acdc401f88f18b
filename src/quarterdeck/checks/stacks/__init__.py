"""What each kind of project needs installed, and how it is usually checked."""
