"""One folder for each format. `reading.py` lists those that come as files."""
