"""Choosing a portfolio's members."""

from django.conf import settings
from django.contrib import messages
from django.db.models.functions import Lower
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from assets.access import Role
from assets.models import Membership, Portfolio
from soffit.accounts import invitations
from soffit.accounts.forms import InvitationForm, RoleForm
from soffit.accounts.models import Invitation


def members(request: HttpRequest, pk: int) -> HttpResponse:
    portfolio = Portfolio.objects.get_for(request.user, pk, Role.ADMIN)
    form, link = InvitationForm(request.POST or None, instance=Invitation(portfolio=portfolio)), None
    invited = form.instance
    if form.is_valid():
        if not (link := invitations.invite(request, invited)):
            messages.success(request, f"Sent an invitation to {invited}.")
            return redirect("members", pk)
        form = InvitationForm()
    people = Membership.objects.filter(portfolio=portfolio).select_related("user")
    context = {
        "portfolio": portfolio,
        "members": people.order_by(Lower("user__username")),
        "invitations": Invitation.objects.filter(portfolio=portfolio).select_related("made_by"),
        "roles": Role.choices,
        "form": form,
        "invited": invited,
        "link": link,
        "sends_email": settings.SENDS_EMAIL,
    }
    return render(request, "accounts/members.html", context)


@require_POST
def change_member(request: HttpRequest, pk: int) -> HttpResponse:
    member = Membership.objects.get_for(request.user, pk, Role.ADMIN)
    if "remove" in request.POST:
        member.delete()
        messages.success(request, f"Removed {member.user}.")
    elif (form := RoleForm(request.POST)).is_valid():
        member.role = form.cleaned_data["role"]
        member.save()
        messages.success(request, f"{member.user} now has the {member.get_role_display().lower()} role.")
    if member.portfolio.allows(request.user, Role.ADMIN):
        return redirect("members", member.portfolio_id)
    return redirect("portfolios")


@require_POST
def revoke_invitation(request: HttpRequest, pk: int) -> HttpResponse:
    invitation = Invitation.objects.get_for(request.user, pk, Role.ADMIN)
    invitations.revoke(invitation)
    messages.success(request, f"Revoked the invitation of {invitation}.")
    return redirect("members", invitation.portfolio_id)
