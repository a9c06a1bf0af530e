"""Users, their passwords and their e-mail addresses."""

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from pydantic import Field

from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.core.specs import Spec
from headrace.spaces.models import User
from headrace.spaces.uniqueness import unique


class PasswordChange(Spec):
    current: str = Field(repr=False, max_length=1000)
    new: str = Field(repr=False, max_length=1000)


class AccountChange(Spec):
    email: str = Field(max_length=254, description="Where alerts reach you. Empty removes it.")


def create_user(username: str, password: str | None) -> User:
    """Without a password, the user works by API token until an administrator sets one."""
    user = User(username=User.normalize_username(username))
    try:
        user.clean_fields(exclude=["password"])  # normalizing may have made the name too long
    except ValidationError:
        message = Message("A user name is made of letters, digits and @ . + - _ only.")
        raise Refused(message, at="username") from None
    if password is not None:
        _check_strength(user, password, at="password")
    user.set_password(password)
    with unique(Message("The user %(name)s already exists.", name=username), at="username"):
        user.save()
    return user


def change_account(user: User, change: AccountChange) -> None:
    if email := change.email.strip():
        try:
            validate_email(email)
        except ValidationError:
            message = Message("Write an e-mail address such as name@example.com.")
            raise Refused(message, at="email") from None
    user.email = email
    user.save(update_fields=["email"])


def change_password(user: User, change: PasswordChange) -> None:
    if not user.check_password(change.current):
        raise Refused(Message("This is not your current password."), at="current")
    _check_strength(user, change.new, at="new")
    user.set_password(change.new)
    user.save(update_fields=["password"])


def _check_strength(user: User, password: str, at: str) -> None:
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise Refused(Message.verbatim(" ".join(error.messages)), at=at) from None
