from django.urls import path

from assets.models import Portfolio
from inspection.labelling.views import PortfolioLabelsView, SurveyLabelsView, download
from inspection.models import Survey

NAME = "<int:pk>/labels.<slug:tool>.zip"

urlpatterns = [
    path(f"surveys/{NAME}", download, {"scope": Survey}, name="survey-labels"),
    path(f"portfolios/{NAME}", download, {"scope": Portfolio}, name="portfolio-labels"),
    path(f"api/v1/surveys/{NAME}", SurveyLabelsView.as_view(), name="api-survey-labels"),
    path(f"api/v1/portfolios/{NAME}", PortfolioLabelsView.as_view(), name="api-portfolio-labels"),
]
