import gc

from django.core.handlers.wsgi import WSGIHandler
from django.urls import reverse

from shapelens_web import setup

setup()
application = WSGIHandler()
# Loading the routes imports every view, which the first request should not wait for.
reverse("home")
# What has been loaded stays, so the collector need not walk it during requests.
gc.freeze()
