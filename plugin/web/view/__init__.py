"""From rows to template contexts. Nothing here reads a database, a request or the clock."""
