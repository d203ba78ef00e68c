from django.urls import path

from soffit.operations import api, metrics, views

urlpatterns = [
    path("healthz", views.health, name="health"),
    path("metrics", metrics.metrics, name="metrics"),
    path("status/", views.status, name="status"),
    path("status/retry/", views.retry, name="retry-jobs"),
    path("api/v1/status/", api.StatusView.as_view(), name="api-status"),
    path("api/v1/status/retry/", api.RetryView.as_view(), name="api-retry"),
]
