"""The trail as a page, and in the API."""

from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from rest_framework import generics, serializers

from assets.access import Role
from assets.models import AuditEntry, Portfolio
from assets.views.map import filtered
from soffit.audit.listing import EntryFilter, entries_for


@filtered
def trail(request: HttpRequest) -> HttpResponse:
    filters = EntryFilter(request.GET, entries_for(request.user))
    if not filters.is_valid():
        raise ValidationError(filters.errors.as_data())
    context = {
        "form": filters.form,
        "portfolios": Portfolio.objects.visible_to(request.user, Role.ADMIN),
        "page": Paginator(filters.qs.prefetch_related("portfolio"), 50).get_page(request.GET.get("page")),
    }
    return render(request, "audit/trail.html", context)


class AuditEntrySerializer(serializers.ModelSerializer[AuditEntry]):
    class Meta:
        model = AuditEntry
        fields = ["id", "at", "portfolio", "kind", "who", "via", "address", "subject", "path", "text"]
        read_only_fields = fields


class TrailView(generics.ListAPIView[AuditEntry]):
    """The audit trail of the portfolios in which you are an admin, newest first."""

    serializer_class = AuditEntrySerializer
    filterset_class = EntryFilter
    queryset = AuditEntry.objects.none()  # The schema asks for one.

    def get_queryset(self) -> QuerySet[AuditEntry]:
        return self.queryset if getattr(self, "swagger_fake_view", False) else entries_for(self.request.user)
