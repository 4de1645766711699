"""The health and Prometheus endpoints."""

from collections.abc import Callable, Iterator
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import Error as DatabaseError
from django.db.models import Count, F, Max, Min, Sum
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from shapelens_web.api.errors import error_response
from shapelens_web.jobs.models import Job, State
from shapelens_web.registry.models import Blob, Version


def answer_probes_by_any_name(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Probes and scrapers call a container by its own name or address, which the check of the host would refuse."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path in ("/healthz", "/metrics"):
            request.META["HTTP_HOST"] = "localhost"
        return respond(request)

    return middleware


@login_not_required
@require_safe
def health(request: HttpRequest) -> JsonResponse:
    try:
        Job.objects.exists()
    except DatabaseError:
        return error_response(503, "unavailable", "The server cannot reach its database.")
    return JsonResponse({"status": "ok"})


class RowCollector(Collector):
    """Reads the rows at each scrape, so every web process gives the same figures."""

    def collect(self) -> Iterator[Metric]:
        now = timezone.now()
        jobs = GaugeMetricFamily("shapelens_jobs", "Jobs by kind and state.", labels=["kind", "state"])
        for kind, state, count in Job.objects.values_list("kind", "state").annotate(Count("id")).order_by():
            jobs.add_metric([kind, state], count)
        yield jobs

        oldest = Job.objects.filter(state=State.QUEUED).aggregate(at=Min("queued_at"))["at"] or now
        yield GaugeMetricFamily(
            "shapelens_queue_seconds", "Age of the oldest queued job.", (now - oldest).total_seconds()
        )

        slowest = GaugeMetricFamily("shapelens_job_seconds_max", "Longest run in the last hour.", labels=["kind"])
        recent = Job.objects.filter(state=State.DONE, ended_at__gt=now - timedelta(hours=1))
        for kind, took in recent.values_list("kind").annotate(took=Max(F("ended_at") - F("started_at"))).order_by():
            slowest.add_metric([kind], took.total_seconds())
        yield slowest

        yield GaugeMetricFamily("shapelens_versions", "Stored versions.", Version.objects.count())
        stored = Blob.objects.aggregate(size=Sum("size"))["size"] or 0
        yield GaugeMetricFamily("shapelens_stored_bytes", "Size of the uploaded files.", stored)


@login_not_required
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    given = request.headers.get("Authorization", "")
    if not settings.METRICS_TOKEN or not constant_time_compare(given, f"Bearer {settings.METRICS_TOKEN}"):
        return error_response(401, "not_authenticated", "Send the server's SHAPELENS_METRICS_TOKEN as a bearer token.")
    return HttpResponse(generate_latest(RowCollector()), content_type=CONTENT_TYPE_LATEST)
