from django.contrib.auth.decorators import login_not_required
from django.db import connection
from django.http import HttpRequest, JsonResponse
from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView
from rest_framework.routers import DefaultRouter

from assets.api import ElementViewSet, PortfolioViewSet, RatingViewSet, StructureViewSet
from inspection.api.findings import DefectViewSet, FindingViewSet
from inspection.api.photos import PhotoViewSet
from inspection.api.ratings import QuantitiesView, SuggestionView
from inspection.api.surveys import SurveyReportView, SurveyViewSet
from inspection.api.worklist import ActionViewSet, PrioritiesView, WorklistView


@login_not_required
def health(request: HttpRequest) -> JsonResponse:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    return JsonResponse({"status": "ok"})


api = DefaultRouter()
api.include_format_suffixes = False
api.register("portfolios", PortfolioViewSet, "api-portfolio")
api.register("structures", StructureViewSet, "api-structure")
api.register("elements", ElementViewSet, "api-element")
api.register("ratings", RatingViewSet, "api-rating")
api.register("surveys", SurveyViewSet, "api-survey")
api.register("photos", PhotoViewSet, "api-photo")
api.register("findings", FindingViewSet, "api-finding")
api.register("defects", DefectViewSet, "api-defect")
api.register("actions", ActionViewSet, "api-action")

urlpatterns = [
    path("healthz", health, name="health"),
    path("api/v1/schema/", SpectacularAPIView.as_view(), name="api-schema"),
    path("api/v1/surveys/<int:pk>/report.pdf", SurveyReportView.as_view(), name="api-report"),
    path("api/v1/surveys/<int:pk>/quantities/", QuantitiesView.as_view(), name="api-quantities"),
    path("api/v1/structures/<int:pk>/suggestion/", SuggestionView.as_view(), name="api-suggestion"),
    path("api/v1/worklist/", WorklistView.as_view(), name="api-worklist"),
    path("api/v1/portfolios/<int:pk>/priorities/", PrioritiesView.as_view(), name="api-priorities"),
    path("api/v1/", include(api.urls)),
    path("", include("soffit.accounts.urls")),
    path("", include("assets.urls")),
    path("", include("inspection.urls")),
]
