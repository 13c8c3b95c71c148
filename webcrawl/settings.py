"""One settings file, fed by the environment. docs/operating.md lists the variables."""

from pathlib import Path
from urllib.parse import urlsplit

from webcrawl import environment
from webcrawl.startup import memory

memory.tune()

_PACKAGE = Path(__file__).resolve().parent

WEBCRAWL_DATA_DIR = environment.data_dir()
WEBCRAWL_URL = environment.public_url()
WEBCRAWL_ALLOWED_NETWORKS = environment.allowed_networks()
WEBCRAWL_LEASE_SECONDS = environment.number("WEBCRAWL_LEASE_SECONDS", 30, least=2)
WEBCRAWL_CRAWLS_PER_WORKER = environment.number("WEBCRAWL_CRAWLS_PER_WORKER", 8, least=2)
WEBCRAWL_KEEP_DAYS = environment.number("WEBCRAWL_KEEP_DAYS", 30, least=1)
WEBCRAWL_KEEP_CRAWLS = environment.number("WEBCRAWL_KEEP_CRAWLS", 7, least=1)
WEBCRAWL_QUERY_LOG_DAYS = environment.number("WEBCRAWL_QUERY_LOG_DAYS", 90, least=0)
WEBCRAWL_BROWSER = environment.env.str("WEBCRAWL_BROWSER", "")
WEBCRAWL_SEARCHES_PER_MINUTE = environment.number("WEBCRAWL_SEARCHES_PER_MINUTE", 3000, least=1)
WEBCRAWL_REQUESTS_PER_MINUTE = environment.number("WEBCRAWL_REQUESTS_PER_MINUTE", 3000, least=1)
WEBCRAWL_HOOKS = environment.env.str("WEBCRAWL_HOOKS", "").replace(",", " ").split()
WEBCRAWL_EMBEDDING_MODEL = environment.env.str("WEBCRAWL_EMBEDDING_MODEL", "").strip()
WEBCRAWL_SEARCH_URL = environment.search_url()
WEBCRAWL_SEARCH_SHARDS = environment.number("WEBCRAWL_SEARCH_SHARDS", 3, least=1)
WEBCRAWL_SEARCH_CA_FILE = environment.search_ca_file()
SECRET_KEY = environment.secret_key(WEBCRAWL_DATA_DIR)
DATABASES = {"default": environment.database(WEBCRAWL_DATA_DIR)}
CELERY_BROKER_URL = environment.broker_url()
DEBUG = environment.env.bool("WEBCRAWL_DEBUG", False)
DEFAULT_EXCEPTION_REPORTER_FILTER = "webcrawl.debug_page.PasswordFilter"
TIME_ZONE = environment.time_zone()
MAIL_SETTINGS = environment.mail()

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *environment.env.list("WEBCRAWL_ALLOWED_HOSTS", default=[])]
if WEBCRAWL_URL:
    ALLOWED_HOSTS.append(urlsplit(WEBCRAWL_URL).hostname)
    CSRF_TRUSTED_ORIGINS = [WEBCRAWL_URL]
if WEBCRAWL_URL.startswith("https:"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = ["^healthz$", "^metrics$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

INSTALLED_APPS = [
    "webcrawl",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "crawls",
    "search",
    "watches",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "webcrawl.middleware.content_security_policy",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "webcrawl.middleware.time_zone",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "webcrawl.throttle.anonymous_requests",
    "webcrawl.metrics.timed_searches",
    "search.portal.default_language",
    "webcrawl.downloads.limit",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # A wheel has the templates inside the package, where APP_DIRS finds them.
        "DIRS": [_PACKAGE.parent / "templates"] if environment.IN_CHECKOUT else [],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "search.portal.context",
            ],
            "builtins": ["django.templatetags.i18n", "django.templatetags.static", "crawls.templatetags.crawls"],
        },
    }
]
ROOT_URLCONF = "webcrawl.urls"
WSGI_APPLICATION = "webcrawl.wsgi.application"
TASK_APP = "webcrawl.celery.app"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
# The rule editor has a dozen inputs for each field.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000
LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
LANGUAGE_COOKIE_NAME = "webcrawl_language"
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600
LOCALE_PATHS = [_PACKAGE / "locale"]
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "search"
LOGOUT_REDIRECT_URL = "search"
# Browsers share cookies between the ports of a host, and other Django sites use the default names.
SESSION_COOKIE_NAME = "webcrawl_session"
AUTHENTICATION_BACKENDS = ["webcrawl.throttle.Backend"]
PASSWORD_RESET_TIMEOUT = 24 * 3600
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"class": "crawls.terminal.PlainFormatter", "format": "%(asctime)s %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "urllib3": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}
