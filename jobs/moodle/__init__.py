"""Working with a live Moodle: its lock, its plugin's tables, its database account and its health."""
