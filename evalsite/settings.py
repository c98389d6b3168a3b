"""Settings. Everything that an operator chooses is a CAPTIONJURY_ environment variable."""

import os
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

import environ

from evalsite.home import data_folder, secret_key

env = environ.Env()
env.prefix = "CAPTIONJURY_"

PACKAGE = Path(__file__).resolve().parent
DATA_FOLDER = data_folder()
DEVICE = env.str("DEVICE", "auto")
ENCODER_FOLDER = Path(folder).expanduser() if (folder := env.str("ENCODER_DIR", "")) else None
IMPORT_FOLDERS = [
    Path(each).expanduser() for each in env.str("IMPORT_DIRS", "").split(os.pathsep) if each
]
PUBLIC_URL = env.str("URL", "").rstrip("/")
BROKER_FILE = DATA_FOLDER / "broker.sqlite3"
BROKER_URL = env.str("BROKER_URL", "")

DEBUG = False
SECRET_KEY = secret_key(DATA_FOLDER)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(urlsplit(PUBLIC_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = PUBLIC_URL.startswith("https:")
SESSION_COOKIE_NAME = "captionjury_session"
SESSION_COOKIE_AGE = 90 * 24 * 3600

DATABASES = {
    "default": env.db_url("DATABASE_URL")
    if env.str("DATABASE_URL", "")
    else {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": DATA_FOLDER / "captionjury.sqlite3",
        "OPTIONS": {
            "init_command": "PRAGMA journal_mode=WAL",
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
        },
    }
}
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "cache",
        "TIMEOUT": None,
    }
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "evalsite",
    "captioning",
    "annotations",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
]
MIDDLEWARE = [
    "evalsite.middleware.head_without_body",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "evalsite.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [PACKAGE.parent / "templates"],  # in a checkout; the wheel has them in evalsite
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["django.contrib.humanize.templatetags.humanize", "evalsite.filters"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]

AUTH_USER_MODEL = "evalsite.User"
AUTHENTICATION_BACKENDS = ["sesame.backends.ModelBackend"]
LOGIN_URL = "sign-in"
SESAME_ONE_TIME = True
SESAME_MAX_AGE = timedelta(days=7)

STATIC_URL = "static/"
WHITENOISE_USE_FINDERS = True
MEDIA_ROOT = DATA_FOLDER / "files"  # never served directly
DATA_UPLOAD_MAX_NUMBER_FILES = 200

TIME_ZONE = "UTC"
USE_I18N = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"console": {"class": "logging.StreamHandler"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        name: {"level": "ERROR"} for name in ("django", "waitress.queue", "huggingface_hub")
    },
}
