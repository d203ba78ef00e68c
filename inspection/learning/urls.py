from django.urls import include, path
from rest_framework.routers import SimpleRouter

from inspection.learning import api, views

router = SimpleRouter()
router.register("models", api.ModelViewSet, "api-model")
router.register("model-choices", api.ChoiceViewSet, "api-model-choice")
router.register("fine-tunings", api.FineTuningViewSet, "api-fine-tuning")
router.register("reanalyses", api.ReanalysisViewSet, "api-reanalysis")

urlpatterns = [
    path("portfolios/<int:pk>/models/", views.overview, name="models"),
    path("portfolios/<int:pk>/models/register/", views.register, name="register-model"),
    path("portfolios/<int:pk>/models/choose/", views.choose, name="choose-model"),
    path("portfolios/<int:pk>/models/fine-tune/", views.fine_tune, name="fine-tune"),
    path("portfolios/<int:pk>/models/reanalyse/", views.reanalyse, name="reanalyse"),
    path("models/<int:pk>/retry/", views.retry, name="retry-model"),
    path("models/<int:pk>/archive/", views.archive, name="archive-model"),
    path("fine-tunings/<int:pk>/", views.fine_tuning, name="fine-tuning"),
    path("fine-tunings/<int:pk>/stop/", views.stop, name="stop-fine-tuning"),
    path("fine-tunings/<int:pk>/photos/<int:photo>.jpg", views.overlay, name="fine-tuning-overlay"),
    path("api/v1/", include(router.urls)),
]
