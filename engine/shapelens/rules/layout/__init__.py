"""Operators that move elements without computing, and carry the contents of small tensors along."""
