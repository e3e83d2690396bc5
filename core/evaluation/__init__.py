"""Models tried side by side on one sample: their scores, and the pictures of those."""
