"""Running the web server and the worker."""
