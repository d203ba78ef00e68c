from django.conf import settings
from django.db import models
from django.urls import reverse

from assets.access import Scoped
from assets.models.portfolios import Portfolio


class RegisterUpload(Scoped):
    """A file that waits for its preview to be confirmed."""

    portfolio = models.ForeignKey(Portfolio, models.CASCADE)
    uploaded_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    uploaded_at = models.DateTimeField(auto_now_add=True)
    name = models.CharField(max_length=255)
    file = models.FileField(max_length=200)

    portfolio_path = "portfolio"

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("import-preview", args=[self.pk])
