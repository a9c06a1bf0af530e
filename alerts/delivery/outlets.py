"""Taking turns at an outlet, by the database's clock."""

from datetime import timedelta

from django.db.models.functions import Now

from alerts.models import Outlet

# Longer than any attempt, which is at most two exchanges of `network.EXCHANGE_SECONDS`.
LEASE = timedelta(seconds=90)


def take(key: str) -> bool:
    return bool(Outlet.objects.filter(key=key, free_at__lte=Now()).update(free_at=Now() + LEASE))


def release(key: str, after_seconds: float = 0) -> None:
    Outlet.objects.filter(key=key).update(free_at=Now() + timedelta(seconds=after_seconds))
