"""The REST API and its schema."""

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "soffit.accounts.authentication.HashedTokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": [
        f"soffit.guards.content.{name}Parser" for name in ("JSON", "Form", "MultiPart")
    ],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_PAGINATION_CLASS": "soffit.rest.Pages",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "soffit.rest.handle_exception",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Soffit",
    "VERSION": "1",
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_NAME_OVERRIDES": {
        "StructureKind": "assets.models.StructureKind",
        "Condition": "assets.models.Condition",
        "ActionStatus": "inspection.models.Action.Progress",
        "SurveyOutcome": "assets.models.Status",
        "DefectKind": "inspection.models.findings.KINDS",
        "JobState": "inspection.models.State",
        "ChangeStatus": "inspection.models.ChangeStatus",
        "PairStage": "inspection.models.Pair.Stage",
        "Stage": "inspection.models.Survey.Stage",
    },
}
