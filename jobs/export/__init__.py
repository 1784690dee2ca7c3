"""The tables and XML documents that `studylens export` prints."""
