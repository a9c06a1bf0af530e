"""Plugs providers' secrets into key rotation."""

from headrace.signin.models import Provider
from headrace.spaces import secrets

secrets.register(Provider, "encrypted_secret")
