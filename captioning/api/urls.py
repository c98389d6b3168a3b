from rest_framework.routers import SimpleRouter

from captioning.api import captioners, datasets, imports, jobs, systems

router = SimpleRouter(use_regex_path=False)
for name, routes in {
    "datasets": datasets.Datasets,
    "images": datasets.Images,
    "references": datasets.References,
    "models": captioners.Models,
    "systems": systems.Systems,
    "captions": systems.Captions,
    "scores": systems.Scores,
    "jobs": jobs.Jobs,
    "previews": imports.Previews,
}.items():
    router.register(name, routes, name)
urlpatterns = router.urls
