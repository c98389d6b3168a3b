from django.urls import include, path

from evalsite.views import access, home

urlpatterns = [
    path("", home.home, name="home"),
    path("healthz", home.healthz, name="healthz"),
    path("sign-in/", access.sign_in, name="sign-in"),
    path("sign-out/", access.sign_out, name="sign-out"),
    path("people/", access.people, name="people"),
    path("people/<int:pk>/link/", access.new_link, name="new-link"),
    path("", include("captioning.urls")),
    path("", include("annotations.urls")),
]
