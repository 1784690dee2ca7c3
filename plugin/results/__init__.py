"""The result tables, and writing them into the workspace and into Moodle."""
