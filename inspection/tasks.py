from celery import shared_task

from inspection import analysing, jobs
from inspection.models import Analysis, Report, Video
from inspection.reports import close_ups, survey_report
from inspection.videos import frames


@shared_task
def analyse_photo(analysis_id: int) -> None:
    jobs.run(Analysis, analysis_id, _analyse_and_prepare)


@shared_task
def take_frames(video_id: int) -> None:
    jobs.run(Video, video_id, frames.take_frames)


@shared_task
def build_report(report_id: int) -> None:
    jobs.run(Report, report_id, survey_report.build)


def _analyse_and_prepare(analysis: Analysis) -> None:
    analysing.analyse(analysis)  # It has finished the job, so nothing that fails below can undo it.
    close_ups.prepare(analysis.photo)
