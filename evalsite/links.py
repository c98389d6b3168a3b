"""Absolute links, which is how people get in."""

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse
from sesame.utils import get_query_string

from evalsite.models import User

DEFAULT_ADDRESS = "http://127.0.0.1:8000"
ADDRESS_FILE = "address"


def remember_address(address: str) -> None:
    """So that commands print links to the server that last ran."""
    (settings.DATA_FOLDER / ADDRESS_FILE).write_text(address)


def absolute(path: str, request: HttpRequest | None = None) -> str:
    if settings.PUBLIC_URL:
        return settings.PUBLIC_URL + path
    if request:
        return request.build_absolute_uri(path)
    remembered = settings.DATA_FOLDER / ADDRESS_FILE
    return (remembered.read_text() if remembered.exists() else DEFAULT_ADDRESS) + path


def sign_in_link(user: User, request: HttpRequest | None = None) -> str:
    """Works once, within SESAME_MAX_AGE."""
    return absolute(reverse("sign-in") + get_query_string(user), request)
