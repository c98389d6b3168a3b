"""Signing in and out, and giving colleagues a way in."""

from django import forms
from django.contrib import auth
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from sesame.utils import get_user

from evalsite.links import sign_in_link
from evalsite.models import Role, User
from evalsite.roles import Request, for_admins

COLLEAGUES = (Role.RESEARCHER, Role.ADMIN)


@never_cache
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


class PersonForm(forms.ModelForm):
    role = forms.ChoiceField(
        choices=[(role.value, role.label) for role in COLLEAGUES],
        help_text="Researchers read and export reports. Admins can do everything.",
    )

    class Meta:
        model = User
        fields = ("name", "role")


@for_admins
@never_cache
def people(request: Request) -> HttpResponse:
    form = PersonForm(request.POST or None)
    if form.is_valid():
        return _people_page(request, PersonForm(), form.save())
    return _people_page(request, form)


@for_admins
@require_POST
def new_link(request: Request, pk: int) -> HttpResponse:
    return _people_page(request, PersonForm(), get_object_or_404(User, pk=pk, role__in=COLLEAGUES))


def _people_page(request: Request, form: PersonForm, person: User | None = None) -> HttpResponse:
    context = {
        "form": form,
        "people": User.objects.filter(role__in=COLLEAGUES).order_by("name"),
        "person": person,
        "link": person and sign_in_link(person, request),
    }
    return render(request, "evalsite/people.html", context, status=400 if form.errors else 200)
