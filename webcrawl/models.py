import secrets
from hashlib import sha256

from django.contrib.auth.models import User
from django.db import models
from django.http import HttpRequest


class Token(models.Model):
    """A personal key to the API. Only its hash is stored."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    @classmethod
    def issue(cls, user: User, name: str) -> str:
        secret = f"wc_{secrets.token_urlsafe(32)}"
        cls.objects.create(user=user, name=name[:100], digest=_digest(secret))
        return secret

    @classmethod
    def owner_of(cls, secret: str) -> User | None:
        return User.objects.filter(tokens__digest=_digest(secret), is_active=True).first()

    @classmethod
    def sender_of(cls, request: HttpRequest) -> User | None:
        _scheme, _space, secret = request.headers.get("Authorization", "").partition(" ")
        return cls.owner_of(secret.strip()) if secret else None


def _digest(secret: str) -> str:
    return sha256(secret.encode()).hexdigest()
