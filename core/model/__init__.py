"""The SentenceETM mathematics. It knows matrix rows, never topic ids or text."""
