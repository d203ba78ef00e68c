from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from soffit.operations import failures, status
from soffit.operations.models import Worker

ONLY_ADMINISTRATORS = "This is for the installation's administrators."


class IsAdministrator(BasePermission):
    message = ONLY_ADMINISTRATORS

    def has_permission(self, request: Request, view: APIView) -> bool:
        return request.user.is_superuser


class QueueSerializer(serializers.Serializer[status.Queue]):
    name = serializers.CharField()
    workers = serializers.IntegerField()
    waiting = serializers.IntegerField()
    running = serializers.IntegerField()
    failed = serializers.IntegerField()
    done_last_hour = serializers.IntegerField()
    longest_wait_s = serializers.FloatField()


class WorkerSerializer(serializers.ModelSerializer[Worker]):
    queues = serializers.ListField(child=serializers.CharField())
    is_alive = serializers.BooleanField()

    class Meta:
        model = Worker
        fields = ["name", "queues", "device", "jobs", "started_at", "seen_at", "is_alive"]


class ServiceSerializer(serializers.Serializer[status.Service]):
    name = serializers.CharField()
    problem = serializers.CharField(allow_blank=True, help_text="Empty when it answers.")


class FailureSerializer(serializers.Serializer[failures.Failure]):
    kind = serializers.CharField()
    id = serializers.IntegerField()
    name = serializers.CharField()
    url = serializers.CharField(allow_blank=True)
    reason = serializers.CharField(allow_blank=True)
    attempts = serializers.IntegerField()
    failed_at = serializers.DateTimeField()


class InstallationStatusSerializer(serializers.Serializer[Any]):
    queues = QueueSerializer(many=True)
    workers = WorkerSerializer(many=True)
    services = ServiceSerializer(many=True)
    failures = FailureSerializer(many=True, help_text=f"The latest {failures.LISTED}.")


class RetryJobsSerializer(serializers.Serializer[Any]):
    kind = serializers.CharField(required=False, help_text="As a failure gives it. Without it, every kind.")
    id = serializers.IntegerField(required=False, min_value=1, max_value=2**63 - 1)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs and attrs.get("kind") not in failures.KINDS:
            raise serializers.ValidationError({"kind": f"Use one of: {', '.join(failures.KINDS)}."})
        return {"kind": attrs.get("kind", ""), "pk": attrs.get("id")}


class RetriedJobsSerializer(serializers.Serializer[Any]):
    queued = serializers.IntegerField()
    refusals = serializers.ListField(child=serializers.CharField())


def everything() -> dict[str, Any]:
    return {
        "queues": status.queues(),
        "workers": Worker.objects.all(),
        "services": status.services(),
        "failures": failures.latest(),
    }


class StatusView(APIView):
    permission_classes = [IsAdministrator]

    @extend_schema(responses=InstallationStatusSerializer)
    def get(self, request: Request) -> Response:
        """The installation's queues, workers, services and failed jobs."""
        return Response(InstallationStatusSerializer(everything()).data)


class RetryView(APIView):
    permission_classes = [IsAdministrator]

    @extend_schema(request=RetryJobsSerializer, responses=RetriedJobsSerializer)
    def post(self, request: Request) -> Response:
        """Queue failed jobs again: one, those of a kind, or all."""
        chosen = RetryJobsSerializer(data=request.data)
        chosen.is_valid(raise_exception=True)
        queued, refusals = failures.retry(request.user, **chosen.validated_data)
        return Response({"queued": queued, "refusals": refusals})
