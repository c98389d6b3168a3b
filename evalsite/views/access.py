"""Signing in and out."""

from django.contrib import auth
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from sesame.utils import get_user

from evalsite.throttling import throttled


@never_cache
@throttled
def sign_in(request: HttpRequest) -> HttpResponse:
    if request.method == "GET" and "sesame" in request.GET:
        if not (user := get_user(request, update_last_login=False)):
            return render(request, "evalsite/sign_in.html", {"spent": True}, status=403)
        auth.login(request, user)  # which sets last_login, and so spends the link
        return redirect("home")
    return render(request, "evalsite/sign_in.html")


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    auth.logout(request)
    return redirect("sign-in")
