from django.urls import include, path
from rest_framework.routers import SimpleRouter

from inspection.rebar import api, views

router = SimpleRouter()
router.register("rebar-specimens", api.SpecimenViewSet, "api-specimen")
router.register("rebar-pictures", api.PictureViewSet, "api-rebar-picture")
router.register("rebar-sections", api.SectionViewSet, "api-section")

urlpatterns = [
    path("structures/<int:pk>/specimens/new/", views.add, name="add-specimen"),
    path("specimens/<int:pk>/", views.detail, name="specimen"),
    path("specimens/<int:pk>/edit/", views.edit, name="edit-specimen"),
    path("specimens/<int:pk>/archive/", views.archive, name="archive-specimen"),
    path("specimens/pictures/<int:pk>/", views.viewer, name="specimen-picture"),
    path("specimens/sections/<int:pk>.jpg", views.close_up, name="section-close-up"),
    path("photos/specimen-<int:pk>/preview.jpg", views.preview, name="specimen-preview"),
    path(
        "photos/specimen-<int:pk>/tiles/<int:level>/<int:column>/<int:row>.jpg",
        views.tile,
        name="specimen-tile",
    ),
    path(
        "api/v1/rebar-specimens/<int:pk>/sections.<slug:ending>",
        api.SpecimenExportView.as_view(),
        name="api-specimen-export",
    ),
    path("api/v1/", include(router.urls)),
]
