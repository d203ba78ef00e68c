from celery import shared_task

from inspection import jobs
from inspection.learning import reanalysing, training, trying
from inspection.learning.models import FineTuning, Reanalysis, TrainedModel


@shared_task
def try_model(model_id: int) -> None:
    jobs.run(TrainedModel, model_id, trying.try_out)


@shared_task
def fine_tune(run_id: int) -> None:
    jobs.run(FineTuning, run_id, training.take_turn)
    training.tidy()


@shared_task
def reanalyse(job_id: int) -> None:
    jobs.run(Reanalysis, job_id, reanalysing.reanalyse)
