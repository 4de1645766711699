"""One representation for every format: the model as read, and the abstract values that analysis gives it."""
