"""Runs the service's in-process tests, the walk of every route among them, on a real PostgreSQL."""

import os
import subprocess
import sys

from tests.servers import Postgres

if __name__ == "__main__":
    with Postgres() as postgres:
        command = [sys.executable, "-m", "pytest", "-q", "tests/webapp/inside"]
        sys.exit(subprocess.call(command, env=os.environ | {"TEST_DATABASE_URL": postgres.url}))
