from allauth.account import views as allauth
from django.conf import settings
from django.urls import include, path, re_path

from shapelens_web import monitoring
from shapelens_web.accounts import views as accounts
from shapelens_web.dashboard import failures, model_pages, team_pages

urlpatterns = [
    path("api/v1/", include("shapelens_web.api.urls")),
    path("", team_pages.home, name="home"),
    path("account/", team_pages.account, name="account"),
    path("teams/<uuid:id>/", team_pages.overview, name="team"),
    path("teams/<uuid:id>/jobs/", team_pages.jobs, name="team-jobs"),
    path("teams/<uuid:id>/activity/", team_pages.activity, name="team-activity"),
    path("teams/<uuid:id>/settings/", team_pages.settings, name="team-settings"),
    path("models/<uuid:id>/", model_pages.model, name="model"),
    path("versions/<uuid:id>/", model_pages.version, name="version"),
    path("versions/<uuid:id>/details/", model_pages.details, name="version-details"),
    path("jobs/<uuid:id>/", model_pages.job, name="job"),
    path("link/<str:secret>/", accounts.sign_in_link, name="sign-in-link"),
    path("join/<str:secret>/", accounts.invitation, name="invitation"),
    path(
        "account/sign-in/",
        allauth.LoginView.as_view(extra_context={"open_signup": settings.OPEN_SIGNUP}),
        name="account_login",
    ),
    path("account/sign-out/", allauth.logout, name="account_logout"),
    path("account/sign-up/", allauth.signup, name="account_signup"),
    path("account/inactive/", allauth.account_inactive, name="account_inactive"),
    path("account/password/", allauth.password_change, name="account_change_password"),
    path("account/password/set/", allauth.password_set, name="account_set_password"),
    path("account/reset/", accounts.reset_password, name="account_reset_password"),
    path("account/reset/sent/", allauth.password_reset_done, name="account_reset_password_done"),
    path("account/reset/done/", allauth.password_reset_from_key_done, name="account_reset_password_from_key_done"),
    re_path(
        r"^account/reset/(?P<uidb36>[0-9A-Za-z]+)-(?P<key>.+)/$",
        allauth.password_reset_from_key,
        name="account_reset_password_from_key",
    ),
    path("healthz", monitoring.health, name="health"),
    path("metrics", monitoring.metrics, name="metrics"),
]

handler400 = failures.bad_request
handler404 = failures.not_found
handler500 = failures.server_error
