"""People, teams, roles and credentials."""
