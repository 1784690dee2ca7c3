"""One run, from reading the sources to publishing the results."""
