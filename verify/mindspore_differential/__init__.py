"""Checks the MindIR rules against real MindSpore, at random shapes and arguments."""
