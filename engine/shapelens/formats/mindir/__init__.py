"""MindSpore's MindIR, releases 1.1 to 2.10."""
