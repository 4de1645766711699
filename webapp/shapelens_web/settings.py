"""Django settings. With no environment everything lives in one data folder; docs/deployment.md lists the variables."""

import hashlib
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from shapelens_web import data_folder, environment

PACKAGE_DIR = Path(__file__).parent
MIB = 1 << 20

DATA_DIR = data_folder.prepare()
PUBLIC_URL = environment.public_url()
OPEN_SIGNUP = environment.choice("OPEN_SIGNUP", "0", "1") == "1"
METRICS_TOKEN = environment.text("METRICS_TOKEN")
S3_BUCKET = environment.bucket()
REDIS_URL = environment.address("REDIS_URL", "redis", "rediss", "redis+socket")

MAX_FILE_BYTES = environment.number("MAX_FILE_MB", 50 * 1024) * MIB
WEB_PROCESSES = environment.number("WEB_PROCESSES", 2)
JOB_SLOTS = environment.number("JOB_SLOTS", 2)
JOB_SECONDS = environment.number("JOB_SECONDS", 600)
JOB_MEMORY_BYTES = environment.number("JOB_MEMORY_MB", 4096) * MIB
JOB_LEASE_SECONDS = environment.number("JOB_LEASE_SECONDS", 15)
VIEWER_JOBS_PER_MINUTE = environment.number("VIEWER_JOBS_PER_MINUTE", 20, least=0)

INSTALLED_APPS = [
    "shapelens_web.dashboard",
    "shapelens_web.accounts",
    "shapelens_web.registry",
    "shapelens_web.jobs",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "shapelens_web.monitoring.answer_probes_by_any_name",
    "django.middleware.security.SecurityMiddleware",
    "csp.middleware.CSPMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "shapelens_web.logs.log_requests",
    "shapelens_web.screening.screen_requests",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
]
ROOT_URLCONF = "shapelens_web.urls"
WSGI_APPLICATION = "shapelens_web.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.jinja2.Jinja2",
        "DIRS": [PACKAGE_DIR / "dashboard/templates/parts"],
        "APP_DIRS": True,
        "OPTIONS": {"environment": "shapelens_web.dashboard.markup.environment"},
    },
    # For the pages before sign-in and the API's documentation, whose libraries bring Django templates.
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["django.templatetags.static"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    },
]
USE_I18N = False
TIME_ZONE = "UTC"

# Served from the installed packages, so that there is no collectstatic step.
STATIC_URL = "/static/"
STATICFILES_DIRS = [PACKAGE_DIR / "static"]
WHITENOISE_USE_FINDERS = True

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATABASES: dict[str, Any] = {
    "default": environment.postgresql()
    or {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": data_folder.database_file(DATA_DIR),
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            "init_command": "PRAGMA journal_mode=WAL;PRAGMA synchronous=NORMAL",
        },
    }
}
# Sign-in attempts are counted here, so every process must see it, and a flood must not evict the counts.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    },
}
FILE_UPLOAD_TEMP_DIR = DATA_DIR / "uploads"

SECRET_KEY = environment.text("SECRET_KEY") or data_folder.secret_key(DATA_DIR)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *filter(None, [urlsplit(PUBLIC_URL).hostname])]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
# Cookies ignore ports, so two installations on one machine would sign each other out.
_installation = hashlib.sha256(SECRET_KEY.encode()).hexdigest()[:8]
SESSION_COOKIE_NAME = f"shapelens-{_installation}"
CSRF_COOKIE_NAME = f"shapelens-csrf-{_installation}"
CSRF_COOKIE_HTTPONLY = True
if PUBLIC_URL.startswith("https:"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = ["^healthz$", "^metrics$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
elif not PUBLIC_URL:  # Only loopback names are answered, where TLS has nothing to protect.
    SILENCED_SYSTEM_CHECKS = ["security.W004", "security.W008", "security.W012", "security.W016"]
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "blob:", "data:"],
        "base-uri": ["'none'"],
        "object-src": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["shapelens_web.accounts.sessions.Backend"]
SESSION_ENGINE = "shapelens_web.accounts.sessions"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
ACCOUNT_ADAPTER = "shapelens_web.accounts.adapter.AccountAdapter"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_SESSION_REMEMBER = True
ALLAUTH_TRUSTED_PROXY_COUNT = environment.number("PROXIES", 0, least=0)

EMAIL_HOST = environment.text("SMTP_HOST")
EMAIL_PORT = environment.number("SMTP_PORT", 587)
EMAIL_HOST_USER = environment.text("SMTP_USER")
EMAIL_HOST_PASSWORD = environment.text("SMTP_PASSWORD")
EMAIL_USE_SSL = EMAIL_PORT == 465
EMAIL_USE_TLS = bool(EMAIL_HOST_USER) and not EMAIL_USE_SSL
EMAIL_TIMEOUT = 20
DEFAULT_FROM_EMAIL = environment.text("MAIL_FROM", f"shapelens@{ALLOWED_HOSTS[-1] if PUBLIC_URL else 'localhost'}")

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "shapelens_web.api.access.BearerAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["shapelens_web.api.access.SignedIn"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["shapelens_web.api.parsers.JSONParser"],
    "DEFAULT_PAGINATION_CLASS": "shapelens_web.api.pagination.NewestFirst",
    "DEFAULT_SCHEMA_CLASS": "shapelens_web.api.schema.Schema",
    "DEFAULT_METADATA_CLASS": None,
    "EXCEPTION_HANDLER": "shapelens_web.api.errors.handle",
    "URL_FORMAT_OVERRIDE": None,
    "UNICODE_JSON": False,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "shapelens",
    "DESCRIPTION": "Upload models, run jobs on them, and read the results.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_PERMISSIONS": ["shapelens_web.api.access.SignedIn"],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
    "POSTPROCESSING_HOOKS": [],
}

# A message only wakes a worker and may be lost, so nothing is retried, acknowledged late or kept.
CELERY_IMPORTS = ["shapelens_web.jobs.worker"]
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any]
if REDIS_URL:
    CELERY_BROKER_URL = REDIS_URL
    CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_connect_timeout": 1, "socket_timeout": 2, "max_retries": 0}
    # Under Celery's own keys a worker would drop another application's tasks, and queue its long ones again.
    CELERY_BROKER_TRANSPORT_OPTIONS["global_keyprefix"] = "shapelens:"
    CELERY_WORKER_DISABLE_PREFETCH = True
    if REDIS_URL.startswith("rediss:"):  # By default kombu accepts any certificate.
        CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": "required"}
else:
    CELERY_BROKER_URL = "filesystem://localhost"
    CELERY_BROKER_TRANSPORT = "shapelens_web.jobs.broker:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "data_folder_in": str(DATA_DIR / "queue"),
        "data_folder_out": str(DATA_DIR / "queue"),
        "control_folder": str(DATA_DIR / "queue"),
        "polling_interval": 0.02,
    }

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "shapelens_web.logs.JsonFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "shapelens_web": {"level": environment.choice("LOG_LEVEL", "warning", "info", "debug", "error").upper()},
        # Its warnings quote paths, and those of sign-in and invitation links are secrets.
        "django": {"handlers": [], "level": "ERROR"},
        "gunicorn.error": {"handlers": [], "propagate": True},
    },
}
