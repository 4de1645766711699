import re
from datetime import timedelta
from urllib.parse import urlsplit

import pytest
from django.contrib.sessions.models import Session
from django.utils import timezone

from shapelens_web.accounts.credentials import create_sign_in_link
from shapelens_web.accounts.models import Invitation, Token, User
from tests.webapp.inside.people import PASSWORD, Person

NEWCOMER = {"name": "Newcomer", "email": "New@example.com", "password": PASSWORD}


def invite(owner, role="viewer"):
    return urlsplit(owner.call("POST", "invitations/", {"role": role})["url"]).path


def signs_in(email, password):
    person = Person()
    person.client.post("/account/sign-in/", {"login": email, "password": password})
    return person.send("GET", "me/").status_code == 200


def test_an_invitation_lets_one_person_in(owner):
    link, newcomer = invite(owner), Person()
    assert newcomer.client.post(link, NEWCOMER).url == owner.team.get_absolute_url()
    assert newcomer.call("GET", "teams/")["results"][0]["role"] == "viewer"
    assert signs_in("NEW@example.com", PASSWORD)
    assert Person().client.post(link, NEWCOMER | {"email": "second@example.com"}).status_code == 404


def test_an_invitation_cannot_take_over_an_account_or_set_a_weak_password(owner):
    link = invite(owner)
    assert b"sign in to accept" in Person().client.post(link, NEWCOMER | {"email": "OURS@example.com"}).content
    assert b"too common" in Person().client.post(link, NEWCOMER | {"password": "password"}).content
    assert (User.objects.count(), Invitation.objects.count()) == (1, 1)


def test_an_invitation_ends_with_time_or_with_its_issuers_role(owner):
    second = owner.add("owner")
    theirs = invite(second)
    owner.call("PATCH", f"members/{second.user.memberships.get().id}/", {"role": "member"})
    assert Person().client.get(theirs).status_code == 404
    ours = invite(owner)
    Invitation.objects.update(expires_at=timezone.now())
    assert Person().client.get(ours).status_code == 404


def test_a_sign_in_link_works_once(owner):
    link, first, second = create_sign_in_link(owner.user), Person(), Person()
    first.client.get(link)
    second.client.get(link)
    assert [each.send("GET", "me/").status_code for each in (first, second)] == [200, 401]


@pytest.mark.parametrize(
    ("method", "headers"),
    [
        pytest.param("HEAD", {}, id="HEAD"),
        pytest.param("GET", {"Sec-Fetch-Dest": "document", "Sec-Purpose": "prefetch;prerender"}, id="prefetch"),
        pytest.param("GET", {"User-Agent": "Slackbot-LinkExpanding 1.0"}, id="chat preview"),
        pytest.param("GET", {"User-Agent": "Mozilla/5.0 (Windows NT 10.0) Chrome/120.0"}, id="mail scanner"),
        pytest.param("GET", {"User-Agent": "Mozilla/5.0", "Sec-Fetch-Dest": "image"}, id="embedded in a page"),
    ],
)
def test_a_preview_spends_no_link(owner, method, headers):
    link, invitation, robot, person = create_sign_in_link(owner.user), invite(owner), Person(), Person()
    robot.client.generic(method, link, headers=headers)
    assert robot.client.generic(method, invitation, headers=headers).status_code == 200
    person.client.get(link, headers={"User-Agent": "Mozilla/5.0", "Sec-Fetch-Dest": "document"})
    assert [each.send("GET", "me/").status_code for each in (robot, person)] == [401, 200]
    assert Person().client.post(invitation, NEWCOMER).status_code == 302


@pytest.mark.parametrize(
    "end",
    [lambda: Session.objects.update(expire_date=timezone.now()), lambda: User.objects.update(is_active=False)],
    ids=["session expires", "account is closed"],
)
def test_a_signed_in_browser_loses_its_access_at_once(owner, end):
    owner.call("GET", "me/")
    end()
    assert owner.send("GET", "me/").status_code == 401


def test_sign_up_is_closed_until_it_is_opened(settings):
    form = {"email": "new@example.com", "password1": PASSWORD}
    Person().client.post("/account/sign-up/", form)
    assert not User.objects.exists()
    settings.OPEN_SIGNUP = True
    newcomer = Person()
    assert b"You are in no team" in newcomer.client.post("/account/sign-up/", form, follow=True).content
    assert newcomer.call("POST", "teams/", {"name": "new"})["role"] == "owner"


def test_five_wrong_passwords_lock_the_sign_in(owner):
    assert signs_in("ours@example.com", PASSWORD)
    for _ in range(5):
        assert not signs_in("ours@example.com", "a wrong guess")
    assert not signs_in("ours@example.com", PASSWORD)


def test_a_password_is_reset_by_email(owner, settings, mailoutbox):
    settings.EMAIL_HOST = "localhost"
    person = Person()
    person.client.post("/account/reset/", {"email": "ours@example.com"})
    form = person.client.get(re.search(r"/account/reset/\S+", mailoutbox[0].body)[0]).url
    person.client.post(form, {"password1": "another pass phrase", "password2": "another pass phrase"})
    assert signs_in("ours@example.com", "another pass phrase")
    assert owner.send("GET", "me/").status_code == 401


def test_without_email_the_reset_page_says_what_to_do():
    assert b"--reset-password" in Person().client.get("/account/reset/").content


def test_a_token_is_kept_as_a_digest_and_can_end(owner):
    issued = owner.call("POST", "tokens/", {"name": "ci"})
    assert issued["secret"] not in str(list(Token.objects.values())) + str(owner.call("GET", "tokens/"))
    revoked, expired = Person(token=issued["secret"]), owner.token()
    assert revoked.call("GET", "me/")["email"] == "ours@example.com"
    owner.call("DELETE", f"tokens/{issued['id']}/")
    assert revoked.refusal("GET", "me/") == (401, "authentication_failed")
    Token.objects.update(expires_at=timezone.now())
    assert expired.refusal("GET", "me/") == (401, "authentication_failed")


def test_a_token_cannot_outlive_itself_or_take_the_account(owner):
    token = owner.token(days=1)
    child = token.call("POST", "tokens/", {"name": "child", "days": 1000})
    assert Token.objects.get(id=child["id"]).expires_at < timezone.now() + timedelta(days=1)
    assert token.refusal("PATCH", "me/", {"email": "thief@example.com"})[0] == 403


def test_revoking_a_token_ends_those_that_it_made(owner):
    first = owner.call("POST", "tokens/", {"name": "leaked"})
    grandchild, unrelated = Person(token=first["secret"]).token().token(), owner.token()
    owner.call("DELETE", f"tokens/{first['id']}/")
    assert [each.send("GET", "me/").status_code for each in (grandchild, unrelated)] == [401, 200]


def test_a_team_keeps_an_owner(owner):
    own = f"members/{owner.user.memberships.get().id}/"
    assert owner.refusal("DELETE", own)[0] == owner.refusal("PATCH", own, {"role": "member"})[0] == 409
    owner.add("owner")
    owner.call("DELETE", own)


def test_a_member_does_not_manage_the_team(owner):
    member, token = owner.add("member"), owner.call("POST", "tokens/", {"name": "the owner's"})
    assert member.refusal("POST", "invitations/", {"role": "owner"})[0] == 403
    assert member.refusal("PATCH", f"members/{member.user.memberships.get().id}/", {"role": "owner"})[0] == 403
    assert member.refusal("DELETE", f"teams/{owner.team.id}/")[0] == 403
    assert member.refusal("DELETE", f"tokens/{token['id']}/")[0] == 404


def test_a_viewer_starts_what_ifs_at_a_limited_rate(owner, settings):
    settings.VIEWER_JOBS_PER_MINUTE = 2
    version, viewer = owner.push(), owner.add("viewer")

    def what_if(person, size):
        body = {"version": version["id"], "kind": "symbolic", "request": {"dims": {"h": size}}}
        return person.send("POST", "jobs/", body).status_code

    assert [what_if(viewer, size) for size in (1, 2, 3, 1)] == [201, 201, 429, 200]
    assert [what_if(owner, size) for size in (3, 4, 5)] == [201, 201, 201]
