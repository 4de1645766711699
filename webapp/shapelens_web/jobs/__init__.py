"""The queue, its workers and the child process that runs the engine."""
