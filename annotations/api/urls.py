from rest_framework.routers import SimpleRouter

from annotations.api import raters, rating, results, studies

router = SimpleRouter(use_regex_path=False)
router.register("studies", studies.Studies, "studies")
router.register("raters", raters.Raters, "raters")
router.register("assignments", raters.Assignments, "assignments")
router.register("studies", rating.RatersStudies, "rating")
router.register("assignments", rating.RatersAssignments, "work")
router.register("studies/<int:study>/ratings", results.Ratings, "ratings")
router.register("studies", results.Reports, "reports")
urlpatterns = router.urls
