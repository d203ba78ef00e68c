from celery import shared_task

from inspection import jobs
from inspection.roads import reading
from inspection.roads.models import RoadRun


@shared_task
def read_run(run_id: int) -> None:
    jobs.run(RoadRun, run_id, reading.read)
