"""Moodle as a database, a log download or a backup, and the rules for its log that all three share."""
