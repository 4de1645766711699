"""The pages that people reach before they are signed in."""

from typing import Any

from allauth.account import views as allauth_views
from django import forms
from django.conf import settings
from django.contrib.auth import login, password_validation
from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseForbidden
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from shapelens_web.accounts import credentials
from shapelens_web.accounts.models import User
from shapelens_web.accounts.previews import is_prefetch, is_visit
from shapelens_web.errors import NotFound

INVITATION_GONE = "This invitation has been used, withdrawn or has expired. Ask an owner of the team for a new one."
LINK_GONE = "This link has been used or has expired. Run “shapelens link” on the server for a new one."
NO_MAIL = (
    "This server sends no email. Ask whoever runs it for a sign-in link, which "
    "“shapelens link --user YOUR_EMAIL --reset-password” prints, and then choose a new password."
)


class JoinForm(forms.Form):
    name = forms.CharField(max_length=100, widget=forms.TextInput({"autocomplete": "name"}))
    email = forms.EmailField(max_length=254, widget=forms.EmailInput({"autocomplete": "email"}))
    password = forms.CharField(
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        validators=[password_validation.validate_password],
    )

    def clean_email(self) -> Any:
        if User.objects.filter(email=self.cleaned_data["email"].lower()).exists():
            raise forms.ValidationError("This address has an account; sign in to accept the invitation.")
        return self.cleaned_data["email"]


def _notice(request: HttpRequest, title: str, text: str, status: int = 200) -> HttpResponse:
    return render(request, "notice.html", {"title": title, "text": text}, status=status)


@login_not_required
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def sign_in_link(request: HttpRequest, secret: str) -> HttpResponse:
    if is_prefetch(request):  # A browser drops a prefetch that fails, and asks again for the visit itself.
        return HttpResponseForbidden()
    if request.method != "POST" and not is_visit(request):
        # A browser that we cannot tell from a scanner, as over plain HTTP, sends this page's form by itself.
        return render(request, "sign_in_link.html")
    link = credentials.use_sign_in_link(secret)
    if link is None:
        if request.user.is_authenticated:
            return redirect("home")
        return _notice(request, "This link no longer works", LINK_GONE, 404)
    login(request, link.user)
    return redirect(link.destination)


@login_not_required
@require_http_methods(["GET", "HEAD", "POST"])
def invitation(request: HttpRequest, secret: str) -> HttpResponse:
    found = credentials.find_invitation(secret)
    if found is None:
        return _notice(request, "This invitation no longer works", INVITATION_GONE, 404)
    form = JoinForm(request.POST or None, label_suffix="")
    known = request.user if isinstance(request.user, User) else None
    if request.method != "POST" or not (known or form.is_valid()):
        return render(request, "invitation.html", {"invitation": found, "form": form})
    try:
        with transaction.atomic():
            user = known or User.objects.create_user(**form.cleaned_data)
            credentials.accept_invitation(found, user)
    except NotFound:
        return _notice(request, "This invitation no longer works", INVITATION_GONE, 404)
    login(request, user)
    return redirect(found.team)


@login_not_required
def reset_password(request: HttpRequest) -> HttpResponse:
    if not settings.EMAIL_HOST:
        return _notice(request, "Reset your password", NO_MAIL)
    response: HttpResponse = allauth_views.password_reset(request)
    return response
