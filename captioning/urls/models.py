from django.urls import path

from captioning.views import models

urlpatterns = [
    path("datasets/<int:pk>/generate/", models.generate, name="generate"),
    path("systems/<int:pk>/attention/", models.attention, name="attention"),
    path("models/", models.index, name="models"),
    path("models/train/", models.train, name="train"),
    path("models/try/", models.try_photograph, name="try-models"),
    path("models/import/", models.upload, name="import-model"),
    path("models/<str:key>/download/", models.download, name="download-model"),
]
