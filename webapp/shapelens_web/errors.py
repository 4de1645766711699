"""Why a service function refused. Each message is a sentence for the user."""

import errno

from shapelens.errors import ShapelensError


class Refused(ShapelensError):
    status = 400
    code = "invalid"


class Forbidden(Refused):
    status = 403
    code = "forbidden"


class NotFound(Refused):
    status = 404
    code = "not_found"


class Conflict(Refused):
    status = 409
    code = "conflict"


class LengthRequired(Refused):
    status = 411
    code = "length_required"


class TooLarge(Refused):
    status = 413
    code = "too_large"


class TooMany(Refused):
    status = 429
    code = "throttled"


class Unavailable(Refused):
    status = 503
    code = "unavailable"


class DiskFull(Refused):
    status = 507
    code = "disk_full"

    def __init__(self) -> None:
        super().__init__("The server's disk is full; delete old versions or give it more space, then try again.")


def is_disk_full(error: BaseException | None) -> bool:
    """Whether this error or one behind it is the system's, SQLite's or PostgreSQL's word for a full disk."""
    while error is not None:
        if (
            getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
            or getattr(error, "sqlite_errorname", None) == "SQLITE_FULL"
            or getattr(error, "sqlstate", None) == "53100"
        ):
            return True
        error = error.__cause__
    return False
