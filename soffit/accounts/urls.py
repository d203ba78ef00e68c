from django.contrib.auth import views as auth
from django.urls import path, reverse_lazy

from soffit.accounts import views

change_password = auth.PasswordChangeView.as_view(
    template_name="accounts/change_password.html", success_url=reverse_lazy("map")
)
# Django's reset link serves as the invitation: it stops working once a password is set.
join = auth.PasswordResetConfirmView.as_view(
    template_name="accounts/join.html", post_reset_login=True, success_url=reverse_lazy("map")
)

urlpatterns = [
    path("setup/<str:key>/", views.setup, name="setup"),
    path("sign-in/", views.SignIn.as_view(), name="sign-in"),
    path("sign-out/", auth.LogoutView.as_view(), name="sign-out"),
    path("password/", change_password, name="change-password"),
    path("email/", views.change_email, name="change-email"),
    path("join/<uidb64>/<token>/", join, name="join"),
]
