from django.urls import path

from inspection.views import actions, map, photos, quantities, reports, rules, structures, surveys, worklist

urlpatterns = [
    path("map/photos.json", map.photos, name="map-photos"),
    path("structures/<int:pk>/", structures.detail, name="structure"),
    path("structures/<int:pk>/surveys/new/", surveys.add, name="add-survey"),
    path("surveys/<int:pk>/", surveys.detail, name="survey"),
    path("surveys/<int:pk>/results/", surveys.results, name="survey-results"),
    path("surveys/<int:pk>/edit/", surveys.edit, name="edit-survey"),
    path("surveys/<int:pk>/quantities/", quantities.edit, name="survey-quantities"),
    path("surveys/<int:pk>/archive/", surveys.archive, name="archive-survey"),
    path("surveys/<int:pk>/report/", reports.ask, name="survey-report"),
    path("rejected-files/<int:pk>/dismiss/", surveys.dismiss, name="dismiss-file"),
    path("reports/<int:pk>/", reports.download, name="report"),
    path("photos/<int:pk>/", photos.viewer, name="photo"),
    path("photos/<int:pk>/<str:size>.jpg", photos.picture, name="picture"),
    path("portfolios/<int:pk>/rules/", rules.edit, name="rules"),
    path("worklist/", worklist.ranked, name="worklist"),
    path("worklist/export/", worklist.export, name="export-worklist"),
    path("portfolios/<int:pk>/priorities/", worklist.priorities, name="priorities"),
    path("actions/", actions.index, name="actions"),
    path("structures/<int:pk>/actions/new/", actions.add, name="add-action"),
    path("actions/<int:pk>/", actions.edit, name="edit-action"),
    path("marker-sheet.pdf", reports.marker_sheet, name="marker-sheet"),
]
