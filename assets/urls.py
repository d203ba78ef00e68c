from django.urls import path

from assets import register_api
from assets.views import dashboard, extras, map, portfolios, register, structures

urlpatterns = [
    path("", map.home, name="map"),
    path("map/markers.json", map.markers, name="markers"),
    path("map/rows/", map.rows, name="map-rows"),
    path("map/popup/", map.popup, name="map-popup"),
    path("dashboard/", dashboard.dashboard, name="dashboard"),
    path("structures/<int:pk>/rate/", structures.rate, name="rate-structure"),
    path("structures/<int:pk>/elements/usual/", structures.add_usual_elements, name="add-usual-elements"),
    path("map/outlines.json", map.basemap, name="basemap"),
    path("structures/new/", structures.edit, name="add-structure"),
    path("structures/import/", register.upload, name="import-structures"),
    path("structures/import/<int:pk>/", register.preview, name="import-preview"),
    path("structures/import/<int:pk>/rejected.csv", register.rejected, name="import-rejected"),
    path("structures/export/", register.export, name="export-structures"),
    path("structures/<int:pk>/columns/", extras.edit, name="edit-extra-columns"),
    path("structures/<int:pk>/edit/", structures.edit, name="edit-structure"),
    path("structures/<int:pk>/archive/", structures.archive, name="archive-structure"),
    path("structures/<int:pk>/elements/new/", structures.add_element, name="add-element"),
    path("elements/<int:pk>/edit/", structures.edit_element, name="edit-element"),
    path("portfolios/", portfolios.index, name="portfolios"),
    path("portfolios/<int:pk>/", portfolios.detail, name="portfolio"),
    path("portfolios/<int:pk>/edit/", portfolios.edit, name="edit-portfolio"),
    path("api/v1/structures/import/", register_api.ImportView.as_view(), name="api-import-structures"),
    path("api/v1/structures/export/", register_api.ExportView.as_view(), name="api-export-structures"),
]
