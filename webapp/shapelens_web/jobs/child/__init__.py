"""The process that runs the engine for one job. It knows neither Django nor Celery."""
