from django.urls import path

from captioning.views import models

urlpatterns = [
    path("datasets/<int:pk>/generate/", models.generate, name="generate"),
    path("models/", models.index, name="models"),
    path("models/train/", models.train, name="train"),
]
