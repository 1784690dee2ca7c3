"""Reads a Moodle database. Its core tables are only ever read."""
