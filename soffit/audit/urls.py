from django.urls import path

from soffit.audit import views

urlpatterns = [
    path("audit/", views.trail, name="audit"),
    path("api/v1/audit/", views.TrailView.as_view(), name="api-audit"),
]
