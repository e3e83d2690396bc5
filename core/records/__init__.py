"""From source files to clean, identified articles."""
