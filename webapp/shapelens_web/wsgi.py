import gc
from importlib import import_module

from django.core.handlers.wsgi import WSGIHandler
from django.urls import reverse

from shapelens_web import setup

setup()
application = WSGIHandler()
# Loading the routes imports every view, which the first request should not wait for.
reverse("home")
# Before the processes are forked, so that they agree on it even if the package is upgraded under them.
import_module("shapelens_web.jobs.services").engine_digest()
# What has been loaded stays, so the collector need not walk it during requests.
gc.freeze()
