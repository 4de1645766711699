"""The Celery application, for `celery -A shapelens_web.celery worker`."""

import os

from celery import Celery

os.environ["DJANGO_SETTINGS_MODULE"] = "shapelens_web.settings"

# Celery prefers these variables to its settings, and they are another application's.
for name in ("BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL", "RESULT_BACKEND"):
    os.environ.pop(f"CELERY_{name}", None)

app = Celery("shapelens")
app.config_from_object("django.conf:settings", namespace="CELERY")

DRAIN = "shapelens.drain"
