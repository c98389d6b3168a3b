from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models


class Role(models.TextChoices):
    ADMIN = "admin"
    RESEARCHER = "researcher"
    ANNOTATOR = "annotator"


class User(AbstractBaseUser):
    """People sign in by link, so nobody has a password."""

    name = models.CharField(max_length=100, unique=True)
    role = models.CharField(max_length=10, choices=Role)

    objects = BaseUserManager["User"]()

    USERNAME_FIELD = "name"

    class Meta:
        constraints = (
            models.CheckConstraint(condition=models.Q(role__in=Role.values), name="known_role"),
        )

    @property
    def is_admin(self) -> bool:
        return self.role == Role.ADMIN

    @property
    def reads_reports(self) -> bool:
        return self.role != Role.ANNOTATOR
