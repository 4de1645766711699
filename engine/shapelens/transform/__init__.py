"""Model in, model out. A transform keeps the names of what it does not remove, and never changes its argument."""
