from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView
from rest_framework.routers import DefaultRouter

from assets.api import ElementViewSet, PortfolioViewSet, RatingViewSet, StructureViewSet
from inspection.api.assigning import AssignView, RemoveView
from inspection.api.findings import FindingViewSet
from inspection.api.locating import LocateView
from inspection.api.photos import PhotoViewSet
from inspection.api.ratings import QuantitiesView, SuggestionView
from inspection.api.reports import FindingsExportView, PortfolioReportView, SurveyReportView
from inspection.api.review import AnalyseView, EditViewSet, ObservationViewSet
from inspection.api.signing import HistoryView, OriginsView, ReviseView, SendBackView, SigningView, SubmitView
from inspection.api.surveys import SurveyViewSet
from inspection.api.tracking import ChangeViewSet, DefectViewSet, LinkView, PairViewSet, RulingView
from inspection.api.videos import TrackViewSet, VideoViewSet
from inspection.api.worklist import ActionViewSet, PrioritiesView, WorklistView
from soffit.accounts.api import AccountViewSet, InvitationViewSet, MemberViewSet

api = DefaultRouter()
api.include_format_suffixes = False
api.register("portfolios", PortfolioViewSet, "api-portfolio")
api.register("structures", StructureViewSet, "api-structure")
api.register("elements", ElementViewSet, "api-element")
api.register("ratings", RatingViewSet, "api-rating")
api.register("surveys", SurveyViewSet, "api-survey")
api.register("photos", PhotoViewSet, "api-photo")
api.register("videos", VideoViewSet, "api-video")
api.register("tracks", TrackViewSet, "api-track")
api.register("findings", FindingViewSet, "api-finding")
api.register("defects", DefectViewSet, "api-defect")
api.register("changes", ChangeViewSet, "api-change")
api.register("pairs", PairViewSet, "api-pair")
api.register("edits", EditViewSet, "api-edit")
api.register("observations", ObservationViewSet, "api-observation")
api.register("actions", ActionViewSet, "api-action")
api.register("members", MemberViewSet, "api-member")
api.register("invitations", InvitationViewSet, "api-invitation")
api.register("accounts", AccountViewSet, "api-account")

urlpatterns = [
    path("api/v1/schema/", SpectacularAPIView.as_view(), name="api-schema"),
    path("api/v1/surveys/<int:pk>/report.pdf", SurveyReportView.as_view(), name="api-report"),
    path("api/v1/surveys/<int:pk>/findings.<slug:ending>", FindingsExportView.as_view(), name="api-export"),
    path("api/v1/surveys/<int:pk>/signing/", SigningView.as_view(), name="api-signing"),
    path("api/v1/surveys/<int:pk>/submit/", SubmitView.as_view(), name="api-submit"),
    path("api/v1/surveys/<int:pk>/return/", SendBackView.as_view(), name="api-return"),
    path("api/v1/surveys/<int:pk>/revise/", ReviseView.as_view(), name="api-revise"),
    path("api/v1/surveys/<int:pk>/history/", HistoryView.as_view(), name="api-history"),
    path("api/v1/surveys/<int:pk>/origins/", OriginsView.as_view(), name="api-origins"),
    path("api/v1/portfolio-report.pdf", PortfolioReportView.as_view(), name="api-portfolio-report"),
    path("api/v1/surveys/<int:pk>/quantities/", QuantitiesView.as_view(), name="api-quantities"),
    path("api/v1/structures/<int:pk>/suggestion/", SuggestionView.as_view(), name="api-suggestion"),
    path("api/v1/surveys/<int:pk>/analyse/", AnalyseView.as_view(), name="api-analyse"),
    path("api/v1/surveys/<int:pk>/assign/", AssignView.as_view(), name="api-assign"),
    path("api/v1/surveys/<int:pk>/remove-photos/", RemoveView.as_view(), name="api-remove-photos"),
    path("api/v1/surveys/<int:pk>/rulings/", RulingView.as_view(), name="api-rulings"),
    path("api/v1/findings/<int:pk>/link/", LinkView.as_view(), name="api-link"),
    path("api/v1/locate/", LocateView.as_view(), name="api-locate"),
    path("api/v1/worklist/", WorklistView.as_view(), name="api-worklist"),
    path("api/v1/portfolios/<int:pk>/priorities/", PrioritiesView.as_view(), name="api-priorities"),
    path("api/v1/", include(api.urls)),
    path("", include("soffit.accounts.urls")),
    path("", include("soffit.audit.urls")),
    path("", include("assets.urls")),
    path("", include("inspection.urls")),
    path("", include("inspection.rebar.urls")),
    path("", include("inspection.roads.urls")),
    path("", include("inspection.learning.urls")),
    path("", include("soffit.operations.urls")),
]
