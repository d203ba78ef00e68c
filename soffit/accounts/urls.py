from django.conf import settings
from django.contrib.auth import views as auth
from django.urls import include, path, reverse_lazy

from soffit.accounts.views import members, own, people, signing_in

change_password = auth.PasswordChangeView.as_view(
    template_name="accounts/change_password.html", success_url=reverse_lazy("map")
)

urlpatterns = [
    path("setup/<str:key>/", signing_in.setup, name="setup"),
    path("sign-in/", signing_in.SignIn.as_view(), name="sign-in"),
    path("sign-out/", auth.LogoutView.as_view(), name="sign-out"),
    path("password/forgot/", signing_in.forgot_password, name="forgot-password"),
    path("join/<uidb64>/<token>/", signing_in.ChoosePassword.as_view(), name="choose-password"),
    path("invitation/<slug:key>/", signing_in.invitation, name="invitation"),
    path("password/", change_password, name="change-password"),
    path("email/", own.account, name="account"),
    path("tokens/", own.tokens, name="tokens"),
    path("tokens/<int:pk>/revoke/", own.revoke_token, name="revoke-token"),
    path("portfolios/<int:pk>/members/", members.members, name="members"),
    path("members/<int:pk>/", members.change_member, name="change-member"),
    path("invitations/<int:pk>/revoke/", members.revoke_invitation, name="revoke-invitation"),
    path("people/", people.index, name="people"),
    path("people/<int:pk>/", people.detail, name="person"),
    *([path("", include("soffit.accounts.oidc"))] if settings.OIDC_ISSUER else []),
]
