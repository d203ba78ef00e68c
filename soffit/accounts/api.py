"""Members, invitations and accounts in the API."""

from typing import Any

from django.db.models import QuerySet
from django_filters import rest_framework as filters
from rest_framework import mixins, serializers, viewsets

from assets.access import Role
from assets.models import Membership, Portfolio
from assets.rest import IdFilter, Parent, ScopedViewSet
from inspection.api.surveys import OptionalBoolean
from soffit.accounts import invitations, people
from soffit.accounts.models import Invitation, User


class OfPortfolio(filters.FilterSet):
    portfolio = IdFilter()


class MemberSerializer(serializers.ModelSerializer[Membership]):
    username = serializers.CharField(source="user.username", read_only=True)

    class Meta:
        model = Membership
        fields = ["id", "portfolio", "username", "role"]
        read_only_fields = ["portfolio"]


class MemberViewSet(
    ScopedViewSet,
    mixins.UpdateModelMixin,
    mixins.DestroyModelMixin,
    viewsets.ReadOnlyModelViewSet[Membership],
):
    queryset = Membership.objects.select_related("user").order_by("pk")
    serializer_class = MemberSerializer
    filterset_class = OfPortfolio
    role_to_change = role_to_delete = Role.ADMIN


class InvitationSerializer(serializers.ModelSerializer[Invitation]):
    portfolio = Parent(Portfolio, role=Role.ADMIN)
    made_by = serializers.StringRelatedField[Any]()
    link = serializers.CharField(
        read_only=True, allow_null=True, help_text="Given only when it is made, and not if it was mailed."
    )

    class Meta:
        model = Invitation
        fields = ["id", "portfolio", "invitee", "role", "is_mailed", "made_by", "expires_at", "link"]

    def validate_invitee(self, text: str) -> str:
        return invitations.checked_invitee(text)

    def create(self, validated_data: dict[str, Any]) -> Invitation:
        invitation: Any = Invitation(**validated_data)
        invitation.link = invitations.invite(self.context["request"], invitation)
        return invitation


class InvitationViewSet(
    ScopedViewSet, mixins.CreateModelMixin, mixins.ListModelMixin, mixins.DestroyModelMixin
):
    """Only a portfolio's admins see its invitations. Deleting one revokes it."""

    queryset = Invitation.objects.select_related("made_by")
    serializer_class = InvitationSerializer
    filterset_class = OfPortfolio
    role_to_delete = Role.ADMIN

    def get_queryset(self) -> QuerySet[Any]:
        rows: Any = super().get_queryset()
        return rows.visible_to(self.request.user, Role.ADMIN) if self.action == "list" else rows

    def perform_destroy(self, instance: Invitation) -> None:
        invitations.revoke(instance)


class AccountSerializer(serializers.ModelSerializer[User]):
    # Left out of a form, a plain boolean field would be taken for false.
    is_active = OptionalBoolean(required=False, help_text="False also ends its sessions and tokens.")
    is_superuser = OptionalBoolean(required=False, help_text="It administers the installation.")

    class Meta:
        model = User
        read_only_fields = ["id", "username", "email", "last_login"]
        fields = [*read_only_fields, "is_active", "is_superuser"]

    def update(self, instance: User, validated_data: dict[str, Any]) -> User:
        people.change(instance, self.context["request"].user, **validated_data)
        return instance


class AccountViewSet(mixins.UpdateModelMixin, viewsets.ReadOnlyModelViewSet[User]):
    """For the installation's administrators."""

    queryset = User.objects.none()  # The schema asks for one.
    serializer_class = AccountSerializer
    lookup_value_regex = r"\d+"

    def get_queryset(self) -> QuerySet[User]:
        is_schema = getattr(self, "swagger_fake_view", False)
        return self.queryset if is_schema else people.accounts_for(self.request.user)
