#!/usr/bin/env python
"""Django's management commands, on the data folder and services that `shapelens serve` uses."""

import os
import sys

from django.core.management import execute_from_command_line

if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "shapelens_web.settings"
    execute_from_command_line(sys.argv)
