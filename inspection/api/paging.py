"""For the lists that run to millions of rows."""

from typing import Any

from django.db.models import F, QuerySet

from assets.models import Portfolio
from assets.paging import SPAN, Listing, SpannedListing
from assets.rest import ScopedViewSet
from inspection import census


class LongViewSet(ScopedViewSet):
    """Its rows are in order of id."""

    # The filters that leave many rows, which change only with their structure's revision.
    broad_filters: tuple[str, ...] = ()

    def narrow(self, rows: QuerySet[Any], structure_ids: list[int] | None = None) -> QuerySet[Any]:
        """What the list has, whoever asks. With `structure_ids`, all their rows are about to be counted."""
        return rows

    def get_queryset(self) -> QuerySet[Any]:
        return self.narrow(super().get_queryset())

    def paginate_queryset(self, queryset: Any) -> Any:
        source: Any = self.queryset
        filters = self.filterset_class(self.request.query_params, source.live())  # type: ignore[attr-defined]
        filters.is_valid()
        asked = {name: value for name, value in filters.form.cleaned_data.items() if value not in (None, "")}
        structure_id = asked.pop("structure", None)
        if not (asked.keys() <= {*self.broad_filters} and census.is_large(source)):
            return super().paginate_queryset(Listing(queryset, source))  # type: ignore[arg-type]
        counts = census.count(
            (source.model, *sorted(asked.items())),
            filters.qs.values_list(F("pk") / SPAN),
            source.model.portfolio_path.removesuffix("__portfolio"),
            Portfolio.objects.visible_to(self.request.user).values_list("pk", flat=True),
            structure_id,
            self.narrow,
        )
        spans = {span: size for (span,), size in counts.items()}
        return super().paginate_queryset(SpannedListing(queryset, source, spans=spans))  # type: ignore[arg-type]
