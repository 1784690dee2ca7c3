"""What `studylens evaluate styles` measures, and its report."""
