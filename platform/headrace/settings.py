"""Django's settings. What differs between installations comes from `local.configuration`."""

from datetime import timedelta
from typing import Any

import environ

from headrace.local import https
from headrace.local.assets import ASSET_ROOT, OWN_STATIC_FILES, static_version
from headrace.local.configuration import load_configuration
from headrace.local.home import Home

env = environ.Env()
configuration = load_configuration()

DEBUG = env.bool("HEADRACE_DEBUG", default=False)
SECRET_KEY = configuration.secret_key
ALLOWED_HOSTS = env.list("HEADRACE_ALLOWED_HOSTS", default=["127.0.0.1", "localhost", "[::1]"])
PUBLIC_URL = configuration.public_url  # what the links in alerts begin with
PROXIES = https.proxies()

if _public := https.public_address():
    ALLOWED_HOSTS = [*ALLOWED_HOSTS, https.host_of(_public)]
    CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_public.netloc}"]
if _public and _public.scheme == "https":
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = LANGUAGE_COOKIE_SECURE = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = _public.netloc
    # Probes and this machine's own commands do not go through the proxy.
    SECURE_REDIRECT_EXEMPT = [r"^healthz$", r"^metrics$", r"^api/"]
    SECURE_HSTS_SECONDS = env.int("HEADRACE_HSTS_SECONDS", default=365 * 24 * 3600)
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

INSTALLED_APPS = [
    "headrace.spaces",
    "headrace.denylist",
    "headrace.signin",
    "headrace.sources",
    "headrace.files",
    "headrace.hosts",
    "headrace.warehouse",
    "headrace.warehouse.functions",
    "jobs",
    "nodes",
    "nodes.check",
    "studio.fields",
    "studio.estimates",
    "studio.console",
    "scheduling",
    "scheduling.backfills",
    "alerts",
    "monitoring",
    "filesync",
    "datasets",
    "datasets.readiness",
    "datasets.streams",
    "workflows",
    "workflows.dependencies",
    "workflows.publishing",
    "workflows.debugging",
    "lineage",
    "audit",
    "headrace.spaces.admin_app.AdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "axes",
    "django_filters",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
]
MIDDLEWARE = [
    "headrace.spaces.middleware.see_past_proxies",
    "headrace.spaces.middleware.content_security_policy",
    "django.middleware.security.SecurityMiddleware",
    "headrace.spaces.middleware.keep_static_files",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "headrace.spaces.middleware.forget_time_zone",
    "audit.calls.AuditMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "headrace.urls"
WSGI_APPLICATION = "headrace.wsgi.application"
DATA_UPLOAD_MAX_MEMORY_SIZE = 20 * 1024 * 1024


def _database(url: str) -> dict[str, Any]:
    return {**env.db_url_config(url), "CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}


DATABASES = {
    "default": _database(configuration.database_url),
    # Holds no model: this is the platform role's own connection to the users' tables.
    "warehouse": _database(configuration.warehouse_url),
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
BROKER_URL = configuration.broker_url

# A worker that has not renewed an attempt's lease for this long is given up on.
LEASE = timedelta(seconds=env.float("HEADRACE_LEASE_SECONDS", default=15))
AUDIT_DAYS = min(max(env.int("HEADRACE_AUDIT_DAYS", default=400), 0), 36_500)  # 0 is for ever
METRICS_TOKEN = env.str("HEADRACE_METRICS_TOKEN", default="").strip()
RESOURCE_FILE_MB = env.int("HEADRACE_RESOURCE_FILE_MB", default=200)
FILE_STORE = env.str("HEADRACE_FILE_STORE", default="") or str(Home.current().path / "files")
UPLOAD_MB = env.int("HEADRACE_UPLOAD_MB", default=100 * 1024)
S3_ENDPOINT = env.str("HEADRACE_S3_ENDPOINT", default="")
S3_REGION = env.str("HEADRACE_S3_REGION", default="")
S3_ACCESS_KEY = env.str("HEADRACE_S3_ACCESS_KEY", default="")
S3_SECRET_KEY = env.str("HEADRACE_S3_SECRET_KEY", default="")
S3_ADDRESSING = env.str("HEADRACE_S3_ADDRESSING", default="")
ALLOW_UNISOLATED_SCRIPTS = env.bool("HEADRACE_ALLOW_UNISOLATED_SCRIPTS", default=False)
PYTHON_INDEX_URL = env.str("HEADRACE_PYTHON_INDEX_URL", default="https://pypi.org/simple")
SCRIPT_NETWORK = env.bool("HEADRACE_SCRIPT_NETWORK", default=True)
SCRIPT_MAX_MEMORY_MB = env.int("HEADRACE_SCRIPT_MAX_MEMORY_MB", default=8192)
JMETER_HOME = env.str("HEADRACE_JMETER_HOME", default="")
JMETER_SPOOL_MB = env.int("HEADRACE_JMETER_SPOOL_MB", default=4096)

AUTH_USER_MODEL = "spaces.User"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "/"
LOGOUT_REDIRECT_URL = "sign-in"
# Browsers share cookies between ports, and several homes may run side by side.
SESSION_COOKIE_NAME = f"headrace_session_{configuration.fingerprint}"

SOCIALACCOUNT_ADAPTER = "headrace.signin.protocol.Adapter"
SOCIALACCOUNT_REQUESTS_TIMEOUT = 10

AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=5)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_RESET_ON_SUCCESS = True
AXES_LOCKOUT_TEMPLATE = "spaces/locked_out.html"
AXES_VERBOSE = False
AXES_ENABLE_ADMIN = False  # the audit log shows sign-ins, and the list of users lifts a lock

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
LANGUAGE_COOKIE_AGE = int(timedelta(days=365).total_seconds())
LOCALE_PATHS = [ASSET_ROOT / "locale"]
TIME_ZONE = configuration.time_zone
USE_TZ = True

CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
        "OPTIONS": {"MAX_ENTRIES": 2000},
    }
}

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSET_ROOT / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.i18n",
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
STATIC_URL = f"/static/v-{static_version()}/"
STATICFILES_DIRS = [OWN_STATIC_FILES]
WHITENOISE_STATIC_PREFIX = "/static/"
WHITENOISE_USE_FINDERS = True  # serves static files without collectstatic
WHITENOISE_MAX_AGE = 0  # for what STATIC_URL's version does not cover

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "headrace.spaces.api.authentication.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["headrace.spaces.api.parsing.BoundedJSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_PAGINATION_CLASS": "headrace.spaces.api.paging.Pages",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "headrace.spaces.api.errors.explain",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Headrace",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": r"/api/v1(/spaces/\{space\}(?=/.))?",
    "SERVE_INCLUDE_SCHEMA": False,
    "POSTPROCESSING_HOOKS": [
        "drf_spectacular.hooks.postprocess_schema_enums",
        "headrace.spaces.api.errors.add_to_schema",
    ],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": env.str("HEADRACE_LOG_LEVEL", default="WARNING")},
    "filters": {
        # /healthz answers 503 all through start-up, which is no error.
        "faults": {
            "()": "django.utils.log.CallbackFilter",
            "callback": lambda record: getattr(record, "status_code", None) != 503,
        }
    },
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "paramiko": {"level": "CRITICAL"},  # what it logs is raised too, and explained
        "urllib3": {"level": "ERROR"},  # it logs addresses, and a bot's address is a credential
        "django.request": {"filters": ["faults"]},
    },
}
