"""What no format owns: finding files, opening archives, and reading sheets, dates and streams of clicks."""
