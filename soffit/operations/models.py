"""The workers that have reported in. Nothing depends on these rows but what the pages say."""

from datetime import timedelta

from django.db import models
from django.utils import timezone

from inspection.models.jobs import LOST_AFTER

FORGOTTEN_AFTER = timedelta(hours=1)


class Worker(models.Model):
    name = models.CharField(max_length=300, primary_key=True, help_text="Its host and process id.")
    queues = models.JSONField()
    device = models.CharField(max_length=40, blank=True)
    jobs = models.PositiveSmallIntegerField(help_text="Photos that it analyses at once.")
    started_at = models.DateTimeField(default=timezone.now)
    seen_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @classmethod
    def alive(cls) -> "models.QuerySet[Worker]":
        return cls.objects.filter(seen_at__gte=timezone.now() - LOST_AFTER)

    @property
    def is_alive(self) -> bool:
        return self.seen_at >= timezone.now() - LOST_AFTER

    def report(self) -> None:
        self.save()
        Worker.objects.filter(seen_at__lt=timezone.now() - FORGOTTEN_AFTER).delete()

    def leave(self) -> None:
        Worker.objects.filter(name=self.name).delete()
