import pytest
from django.contrib.auth.models import User

from webcrawl import accounts

pytestmark = pytest.mark.usefixtures("db")


def test_a_link_signs_in_once_and_lets_the_admin_set_a_password(client):
    admin = accounts.first_admin()
    assert not admin.has_usable_password()
    link = accounts.link_for(admin)
    assert client.get(link).url == "/password/"
    client.post("/password/", {"new_password1": "green tea 42", "new_password2": "green tea 42"})
    assert User.objects.get().check_password("green tea 42")
    client.logout()
    assert client.get(link).status_code == 403


def test_without_a_link_the_old_password_is_needed(client):
    client.force_login(User.objects.create_user("mei", password="old one 42"))
    client.post("/password/", {"new_password1": "green tea 42", "new_password2": "green tea 42"})
    assert User.objects.get().check_password("old one 42")


def test_a_link_fits_only_its_own_user(client):
    admin, other = accounts.first_admin(), User.objects.create_user("mei")
    assert client.get(accounts.link_for(other).replace(f"/{other.pk}/", f"/{admin.pk}/")).status_code == 403


def test_after_many_failures_even_the_right_password_must_wait(client):
    User.objects.create_user("slow", password="green tea 42", is_staff=True)
    for _ in range(10):
        client.post("/login/", {"username": "slow", "password": "guess"})
    right = {"username": "slow", "password": "green tea 42"}
    for path in ("/login/", "/admin/login/"):
        assert "Too many failed" in client.post(path, right).text
    assert client.post("/login/", right, REMOTE_ADDR="10.0.0.2").status_code == 302
