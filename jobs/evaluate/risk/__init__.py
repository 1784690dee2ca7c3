"""What `studylens evaluate risk` measures, and its report."""
