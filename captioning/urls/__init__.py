from captioning.urls import data, jobs, models

urlpatterns = [*data.urlpatterns, *models.urlpatterns, *jobs.urlpatterns]
