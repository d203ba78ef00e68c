from typing import Any

from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from assets.access import Role
from assets.models import Portfolio
from assets.rest import IdFilter, Parent, ScopedViewSet
from inspection.learning import choosing, planning, reanalysing, registering, wording
from inspection.learning.models import Choice, FineTuning, Reanalysis, Task, TrainedModel

JOB_FIELDS = ("id", "portfolio", "state", "reason", "made_by", "created_at")


class PortfolioFilter(filters.FilterSet):
    portfolio = IdFilter()


class TrainedModelSerializer(serializers.ModelSerializer[TrainedModel]):
    portfolio = Parent(Portfolio, Role.ADMIN)
    files = serializers.ListField(
        child=serializers.FileField(allow_empty_file=True), write_only=True, help_text="The model.* files."
    )
    task = serializers.ChoiceField(Task.choices, source="finds", read_only=True)
    made_by = serializers.StringRelatedField[Any]()
    is_in_use = serializers.SerializerMethodField()

    class Meta:
        model = TrainedModel
        read_only_fields = ["state", "reason", "network", "version", "sha256", "note"]
        fields = [*JOB_FIELDS, "name", "files", "task", "network", "version", "sha256", "note", "is_in_use"]
        validators: list[Any] = []

    def get_is_in_use(self, model: TrainedModel) -> bool:
        return model == choosing.in_use(model.portfolio_id, model.finds)


class ModelChoiceSerializer(serializers.ModelSerializer[Choice]):
    portfolio = Parent(Portfolio, Role.ENGINEER)
    task = serializers.ChoiceField(Task.choices, source="finds")
    model = Parent(TrainedModel, Role.VIEWER, allow_null=True, help_text="Null for the shipped model.")
    made_by = serializers.StringRelatedField[Any]()

    class Meta:
        model = Choice
        read_only_fields = ["is_rollback"]
        fields = ["id", "portfolio", "task", "model", "is_rollback", "made_by", "made_at"]


class FineTuningSerializer(serializers.ModelSerializer[FineTuning]):
    portfolio = Parent(Portfolio, Role.ENGINEER)
    task = serializers.ChoiceField(Task.choices, source="finds", help_text="cracks or areas.")
    steps = serializers.IntegerField(
        required=False, min_value=1, max_value=20_000, help_text="By default, from the number of photos."
    )
    made_by = serializers.StringRelatedField[Any]()
    progress = serializers.SerializerMethodField()

    class Meta:
        model = FineTuning
        read_only_fields = [
            "state",
            "reason",
            "start_version",
            "old_version",
            "new",
            "seconds",
            "figures",
            "losses",
        ]
        fields = [*JOB_FIELDS, "task", "steps", "progress", *read_only_fields[2:]]

    def get_progress(self, run: FineTuning) -> str:
        return wording.stage_of(run)


class ReanalysisSerializer(serializers.ModelSerializer[Reanalysis]):
    portfolio = Parent(Portfolio, Role.ENGINEER)
    made_by = serializers.StringRelatedField[Any]()

    class Meta:
        model = Reanalysis
        read_only_fields = ["state", "reason", "queued"]
        fields = [*JOB_FIELDS, "queued"]


class PortfolioRowViewSet(ScopedViewSet, viewsets.ReadOnlyModelViewSet[Any]):
    filterset_class = PortfolioFilter

    def sent(self) -> dict[str, Any]:
        serializer = self.get_serializer(data=self.request.data)
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)


class ModelViewSet(PortfolioRowViewSet, mixins.DestroyModelMixin):
    """A portfolio's own models. One can be chosen when its `state` is `done`: a worker has run it."""

    queryset = TrainedModel.objects.select_related("made_by")
    serializer_class = TrainedModelSerializer
    role_to_change = role_to_delete = Role.ADMIN

    @extend_schema(
        request={"multipart/form-data": TrainedModelSerializer},
        responses={201: TrainedModelSerializer, 200: TrainedModelSerializer},
    )
    def create(self, request: Request) -> Response:
        """Register a model. 200: the portfolio already had it."""
        sent = self.sent()
        model, added = registering.register(
            sent["portfolio"], sent["files"], request.user, sent.get("name", "")
        )
        return Response(self.get_serializer(model).data, 201 if added else 200)

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def retry(self, request: Request, pk: str) -> Response:
        """Have a worker try a model that failed again."""
        registering.try_again(model := self.get_object())
        return Response(self.get_serializer(model).data)

    def perform_destroy(self, instance: TrainedModel) -> None:
        choosing.archive(instance)


class ChoiceViewSet(PortfolioRowViewSet):
    """Promotions and rollbacks, the latest first. With none for a task, the shipped model is in use."""

    queryset = Choice.objects.select_related("made_by")
    serializer_class = ModelChoiceSerializer

    @extend_schema(responses={201: ModelChoiceSerializer, 204: None})
    def create(self, request: Request) -> Response:
        """Use this model from now on. An earlier one rolls back. 204: it was in use already."""
        sent = self.sent()
        choice = choosing.choose(sent["portfolio"], sent["finds"], sent["model"], request.user)
        return Response(self.get_serializer(choice).data, 201) if choice else Response(status=204)


class FineTuningViewSet(PortfolioRowViewSet):
    """When one is `done`, `figures` compares the old model with `new`, which can then be chosen."""

    queryset = FineTuning.objects.select_related("made_by")
    serializer_class = FineTuningSerializer
    role_to_change = Role.ENGINEER

    @extend_schema(responses={202: FineTuningSerializer})
    def create(self, request: Request) -> Response:
        """Fine-tune on the portfolio's reviewed photos. 400 says what is lacking."""
        sent = self.sent()
        run = planning.ask(sent["portfolio"], sent["finds"], request.user, sent.get("steps"))
        return Response(self.get_serializer(run).data, 202)

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def stop(self, request: Request, pk: str) -> Response:
        planning.stop(run := self.get_object())
        return Response(self.get_serializer(run).data)


class ReanalysisViewSet(PortfolioRowViewSet):
    """One is `done` when all its photos are queued."""

    queryset = Reanalysis.objects.select_related("made_by")
    serializer_class = ReanalysisSerializer

    @extend_schema(responses={202: ReanalysisSerializer})
    def create(self, request: Request) -> Response:
        """Analyse again those photos of unsigned surveys that other models analysed."""
        return Response(
            self.get_serializer(reanalysing.ask(self.sent()["portfolio"], request.user)).data, 202
        )
