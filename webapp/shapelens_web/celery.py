"""The Celery application, for `celery -A shapelens_web.celery worker`."""

import os

from celery import Celery

os.environ["DJANGO_SETTINGS_MODULE"] = "shapelens_web.settings"

app = Celery("shapelens")
app.config_from_object("django.conf:settings", namespace="CELERY")

DRAIN = "shapelens.drain"
