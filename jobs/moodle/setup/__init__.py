"""`studylens setup`: from a working Moodle to a nightly service, in steps that can all be repeated."""
