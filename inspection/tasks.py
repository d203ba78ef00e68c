from celery import shared_task

from inspection import analysing, jobs, nudging
from inspection.models import Analysis, Matching, Report, Video
from inspection.reports import survey_report
from inspection.tracking import matching
from inspection.videos import frames


@shared_task
def look_for_work() -> None:
    nudging.bell.set()


@shared_task
def analyse_photo(analysis_id: int) -> None:
    jobs.run(Analysis, analysis_id, analysing.analyse)


@shared_task
def match_photos(matching_id: int) -> None:
    jobs.run(Matching, matching_id, matching.match)


@shared_task
def take_frames(video_id: int) -> None:
    jobs.run(Video, video_id, frames.take_frames)


@shared_task
def build_report(report_id: int) -> None:
    jobs.run(Report, report_id, survey_report.build)
