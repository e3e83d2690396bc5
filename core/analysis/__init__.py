"""What analysts ask of labelled sentences."""
