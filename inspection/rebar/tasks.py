from celery import shared_task

from inspection import jobs
from inspection.rebar import measuring
from inspection.rebar.models import Picture


@shared_task
def find_ends(picture_id: int) -> None:
    jobs.run(Picture, picture_id, measuring.find_ends)
