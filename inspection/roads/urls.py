from django.urls import include, path
from rest_framework.routers import SimpleRouter

from inspection.roads import api, viewing, views

router = SimpleRouter()
router.register("road-runs", api.RoadRunViewSet, "api-road-run")
router.register("road-files", api.RoadFileViewSet, "api-road-file")
router.register("road-frames", api.RoadFrameViewSet, "api-road-frame")

urlpatterns = [
    path("map/roads/", viewing.on_map, name="map-roads"),
    path("structures/<int:pk>/drives/new/", views.add, name="add-road-run"),
    path("structures/<int:pk>/chainage/", views.chainage, name="road-chainage"),
    path("drives/<int:pk>/", views.show, name="road-run"),
    path("drives/<int:pk>/edit/", views.edit, name="edit-road-run"),
    path("drives/<int:pk>/area/", views.area, name="road-area"),
    path("drives/<int:pk>/archive/", views.archive, name="archive-road-run"),
    path("drives/<int:pk>/frames/", views.sheet, name="road-sheet"),
    path("drives/<int:pk>/strip.json", views.strip, name="road-strip"),
    path("drives/<int:pk>/track.json", views.track, name="road-track"),
    path("api/v1/structures/<int:pk>/road/", api.RoadView.as_view(), name="api-road"),
    path("api/v1/road-runs/<int:pk>/report.pdf", api.RoadReportView.as_view(), name="api-road-report"),
    path(
        "api/v1/road-runs/<int:pk>/<slug:table>.<slug:ending>",
        api.RoadExportView.as_view(),
        name="api-road-export",
    ),
    path(
        "api/v1/road-frames/<int:pk>/<slug:view>.jpg", api.FramePictureView.as_view(), name="api-road-picture"
    ),
    path("api/v1/", include(router.urls)),
]
