from typing import Any

from django import forms
from django.contrib.auth.forms import UserCreationForm

from assets.access import Role
from soffit.accounts.invitations import checked_invitee
from soffit.accounts.models import Invitation, User

EMAIL_HELP = "For password links, and an engineer's alerts, if this installation sends mail."


class FirstAdminForm(UserCreationForm):  # type: ignore[type-arg]
    class Meta:
        model = User
        fields = ["username"]
        help_texts = {"username": ""}

    def clean_username(self) -> str:
        return self.instance.username or super().clean_username()


class JoinForm(UserCreationForm):  # type: ignore[type-arg]
    class Meta:
        model = User
        fields = ["username", "email"]
        labels = {"email": "E-mail address"}
        help_texts = {"username": "", "email": f"Optional. {EMAIL_HELP}"}


class EmailForm(forms.ModelForm):  # type: ignore[type-arg]
    """It asks for the password, because whoever chooses the address can set a new one."""

    password = forms.CharField(strip=False, widget=forms.PasswordInput({"autocomplete": "current-password"}))

    class Meta:
        model = User
        fields = ["email"]
        labels = {"email": "E-mail address"}
        help_texts = {"email": EMAIL_HELP}

    def __init__(self, data: Any, instance: Any) -> None:
        super().__init__(data, instance=instance)
        self.initial.pop("password", None)
        if not instance.has_usable_password():
            del self.fields["password"]

    def clean_password(self) -> None:
        if not self.instance.check_password(self.cleaned_data["password"]):
            raise forms.ValidationError("That is not your password.")


class AddressForm(forms.Form):
    email = forms.EmailField(label="E-mail address", max_length=254)


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="What will use it, such as Field laptop.")


class InvitationForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Invitation
        fields = ["invitee", "role"]

    def clean_invitee(self) -> str:
        return checked_invitee(self.cleaned_data["invitee"])


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(choices=Role.choices, coerce=int)
