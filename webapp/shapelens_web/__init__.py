"""The service. Importing this package loads nothing, because the job's child process runs without Django."""

import os


def setup() -> None:
    import django

    os.environ["DJANGO_SETTINGS_MODULE"] = "shapelens_web.settings"
    django.setup()
