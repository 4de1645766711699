"""Projects, models, versions and their files."""
