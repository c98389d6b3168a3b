from django.urls import path

from captioning.views import datasets, previews, scores, systems

urlpatterns = [
    path("datasets/", datasets.index, name="datasets"),
    path("datasets/import/", datasets.import_dataset, name="import-dataset"),
    path("datasets/<int:pk>/", datasets.detail, name="dataset"),
    path("datasets/<int:pk>/import-system/", systems.import_system, name="import-system"),
    path("datasets/<int:pk>/delete/", datasets.delete, name="delete-dataset"),
    path("datasets/<int:pk>/references/", datasets.import_references, name="import-references"),
    path("datasets/<int:pk>/export/", datasets.export, name="export-dataset"),
    path("datasets/<int:pk>/score/", scores.choose, name="score-dataset"),
    path("previews/<int:pk>/", previews.detail, name="preview"),
    path("images/<int:pk>/", datasets.image, name="image"),
    path("systems/<int:pk>/", systems.detail, name="system"),
    path("systems/<int:pk>/import-scores/", systems.import_scores, name="import-scores"),
    path("systems/<int:pk>/export/", systems.export, name="export-system"),
    path("systems/<int:pk>/delete/", systems.delete, name="delete-system"),
]
