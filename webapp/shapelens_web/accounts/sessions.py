"""Finding a request's session and user, as Django and allauth do, through queries that are compiled once."""

from allauth.account.auth_backends import AuthenticationBackend
from django.contrib.sessions.backends import db
from django.utils import timezone

from shapelens_web.accounts.models import User
from shapelens_web.listings import Listing


class SessionStore(db.SessionStore):
    def _get_session_from_db(self) -> object:
        sessions = Listing(self.model).filter(session_key=self.session_key)
        session = sessions.named("session_data", "expire_date").one()
        if session and session.expire_date > timezone.now():
            return session
        self._session_key = None
        return None


class Backend(AuthenticationBackend):  # type: ignore[misc]
    def get_user(self, user_id: int) -> User | None:
        return Listing(User).filter(id=user_id, is_active=True).one()
