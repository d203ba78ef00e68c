from django.urls import path

from assets.views import map, portfolios, structures

urlpatterns = [
    path("", map.home, name="map"),
    path("map/markers.json", map.markers, name="markers"),
    path("map/basemap.json", map.basemap, name="basemap"),
    path("structures/new/", structures.edit, name="add-structure"),
    path("structures/<int:pk>/edit/", structures.edit, name="edit-structure"),
    path("structures/<int:pk>/archive/", structures.archive, name="archive-structure"),
    path("structures/<int:pk>/elements/new/", structures.add_element, name="add-element"),
    path("elements/<int:pk>/edit/", structures.edit_element, name="edit-element"),
    path("portfolios/", portfolios.index, name="portfolios"),
    path("portfolios/<int:pk>/", portfolios.detail, name="portfolio"),
    path("portfolios/<int:pk>/rename/", portfolios.rename, name="rename-portfolio"),
]
