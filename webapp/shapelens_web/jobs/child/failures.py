"""The ways in which a job fails, in the user's words. After a code that starts with `bad_` a retry cannot help."""

from typing import Any

from shapelens.errors import ModelFileError, ShapelensError
from shapelens_web.errors import DiskFull, is_disk_full

Failure = dict[str, Any]

INTERNAL = "shapelens failed on this model, which is a fault of ours; the worker's log has the details."


def _failure(code: str, message: str) -> Failure:
    return {"error_code": code, "error": message}


def failure_of(error: Exception) -> Failure:
    if is_disk_full(error):
        return _failure(DiskFull.code, str(DiskFull()))
    if isinstance(error, ShapelensError):
        return _failure("bad_file" if isinstance(error, ModelFileError) else "bad_request", str(error))
    return _failure("internal", INTERNAL)


def out_of_time(seconds: int) -> Failure:
    return _failure("time_limit", f"The job ran past its limit of {seconds} s; SHAPELENS_JOB_SECONDS sets it.")


def out_of_memory(limit: int) -> Failure:
    return _failure(
        "memory_limit", f"The job needed more than its {limit >> 20} MiB; SHAPELENS_JOB_MEMORY_MB sets that."
    )


def crashed(status: int | None) -> Failure:
    return _failure("crashed", f"The job's process ended with status {status} before it had a result; retry it.")
