"""Running a project's checks and describing their failures."""
