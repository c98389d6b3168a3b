from django.apps import AppConfig
from django.db.models.signals import pre_migrate

from evalsite.database import before_migrating


class EvalsiteConfig(AppConfig):
    name = "evalsite"

    def ready(self) -> None:
        pre_migrate.connect(before_migrating, sender=self)
