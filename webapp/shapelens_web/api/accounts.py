"""Teams, members, invitations, tokens and the activity log."""

from typing import Any, ClassVar

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from shapelens_web.accounts import credentials, teams
from shapelens_web.accounts.models import Activity, Invitation, Membership, Role, Team, Token, User
from shapelens_web.api.base import Body, InTeam, Name, Resource
from shapelens_web.api.replies import Link, Reply
from shapelens_web.registry.deletion import delete_team


class ProfileSerializer(Reply[User]):
    email = serializers.CharField()

    class Meta:
        model = User
        fields = ("email", "name")


class ProfileChange(Body):
    name = serializers.CharField(max_length=100, required=False, allow_blank=True)
    email = serializers.EmailField(max_length=254, required=False)


class Profile(Resource):
    """The caller."""

    serializer_class = ProfileSerializer
    bodies: ClassVar = {"partial_update": ProfileChange}

    def retrieve(self, request: Request) -> Response:
        return self.reply(self.actor.user)

    def partial_update(self, request: Request) -> Response:
        return self.reply(teams.update_profile(by=self.actor, **self.body()))


class TeamSerializer(Reply[Team]):
    url = Link()
    role = serializers.SerializerMethodField()

    class Meta:
        model = Team
        fields = ("id", "url", "name", "role", "created_at")

    @extend_schema_field(serializers.ChoiceField(Role.choices))
    def get_role(self, team: Team) -> Any:
        return self.context["view"].actor.roles.get(team.id, Role.OWNER)  # Absent only from one just created.


class Teams(mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.DestroyModelMixin, Resource):
    """The caller's teams. A token sees only its own."""

    serializer_class = TeamSerializer
    bodies: ClassVar = {"create": Name, "partial_update": Name}
    queries: ClassVar = {}

    def rows(self) -> QuerySet[Team]:
        return self.actor.teams()

    def filter_queryset(self, queryset: Any) -> Any:
        return queryset

    def create(self, request: Request) -> Response:
        return self.reply(teams.create_team(**self.body(), by=self.actor), created=True)

    def partial_update(self, request: Request, id: str) -> Response:
        return self.reply(teams.rename_team(self.get_object(), **self.body(), by=self.actor))

    def perform_destroy(self, instance: Team) -> None:
        delete_team(instance, by=self.actor)


class MemberSerializer(Reply[Membership]):
    user = ProfileSerializer()

    class Meta:
        model = Membership
        fields = ("id", "team", "user", "role", "created_at")


class RoleChange(Body):
    role = serializers.ChoiceField(Role.choices)


class Members(mixins.ListModelMixin, mixins.DestroyModelMixin, Resource):
    """Who is in a team. Owners change roles and remove people; anyone may leave."""

    serializer_class = MemberSerializer
    bodies: ClassVar = {"partial_update": RoleChange}
    related = ("user",)

    def partial_update(self, request: Request, id: str) -> Response:
        return self.reply(teams.change_role(self.get_object(), **self.body(), by=self.actor))

    def perform_destroy(self, instance: Membership) -> None:
        teams.remove_member(instance, by=self.actor)


class InvitationSerializer(Reply[Invitation]):
    class Meta:
        model = Invitation
        fields = ("id", "team", "role", "note", "created_at", "expires_at")


class IssuedInvitationSerializer(InvitationSerializer):
    url = serializers.CharField(help_text="Shown only this once.")

    class Meta(InvitationSerializer.Meta):
        fields: Any = (*InvitationSerializer.Meta.fields, "url")


class NewInvitation(InTeam):
    role = serializers.ChoiceField(Role.choices, default=Role.MEMBER.value)
    note = serializers.CharField(max_length=100, required=False, allow_blank=True, help_text="Whom it is for.")


class Invitations(mixins.ListModelMixin, mixins.DestroyModelMixin, Resource):
    """Links that let one person into a team within a week. For owners."""

    serializer_class = InvitationSerializer
    bodies: ClassVar = {"create": NewInvitation}

    def rows(self) -> QuerySet[Invitation]:
        return credentials.invitations_of(self.actor)

    @extend_schema(responses={201: IssuedInvitationSerializer})
    def create(self, request: Request) -> Response:
        body = self.body()
        invitation, path = credentials.invite(self.actor.team(body.pop("team", None)), by=self.actor, **body)
        return self.reply(invitation, created=True, url=request.build_absolute_uri(path))

    def perform_destroy(self, instance: Invitation) -> None:
        credentials.revoke_invitation(instance, by=self.actor)


class TokenSerializer(Reply[Token]):
    user = ProfileSerializer(source="membership.user")

    class Meta:
        model = Token
        fields = ("id", "team", "user", "name", "prefix", "read_only", "created_at", "expires_at", "last_used_at")


class IssuedTokenSerializer(TokenSerializer):
    secret = serializers.CharField(help_text="Shown only this once.")

    class Meta(TokenSerializer.Meta):
        fields: Any = (*TokenSerializer.Meta.fields, "secret")


class NewToken(InTeam):
    name = serializers.CharField(max_length=100)
    read_only = serializers.BooleanField(default=False)  # type: ignore[assignment]
    days = serializers.IntegerField(default=credentials.TOKEN_DAYS, min_value=1, max_value=3650)


class Tokens(mixins.ListModelMixin, mixins.DestroyModelMixin, Resource):
    """API tokens: the caller's own, and for an owner the whole team's."""

    serializer_class = TokenSerializer
    bodies: ClassVar = {"create": NewToken}

    def rows(self) -> QuerySet[Token]:
        return credentials.tokens_of(self.actor)

    @extend_schema(responses={201: IssuedTokenSerializer})
    def create(self, request: Request) -> Response:
        body = self.body()
        token, secret = credentials.create_token(self.actor.team(body.pop("team", None)), by=self.actor, **body)
        return self.reply(token, created=True, secret=secret)

    def perform_destroy(self, instance: Token) -> None:
        credentials.revoke_token(instance, by=self.actor)


class ActivitySerializer(Reply[Activity]):
    class Meta:
        model = Activity
        fields = ("id", "team", "who", "action", "text", "link", "created_at")


class Activities(mixins.ListModelMixin, Resource):
    """Who did what."""

    serializer_class = ActivitySerializer
