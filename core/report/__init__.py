"""What goes in the report, and how it is drawn: as a page, or as figures for a notebook."""
