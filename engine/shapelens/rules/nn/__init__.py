"""The layers of neural networks, and the operators that select, sort or exchange their results."""
