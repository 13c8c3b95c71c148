import json

import pytest
from django.contrib.auth.models import User

from search.query_log import keeping
from webcrawl.models import Token


@pytest.fixture(autouse=True)
def no_earlier_searches():
    keeping._waiting.clear()
    keeping._recent.clear()


@pytest.fixture
def staff(db, client):
    """Signed in, and no superuser."""
    user = User.objects.create_user("wen", is_staff=True)
    client.force_login(user)
    return user


@pytest.fixture
def api(staff, client):
    def send(method, path, status=200, user=staff, **body):
        headers = {"Authorization": f"Bearer {Token.issue(user, 'test')}"}
        data = {} if method == "get" else json.dumps(body)
        answer = getattr(client, method)(f"/api/{path}", data, content_type="application/json", headers=headers)
        assert answer.status_code == status, answer.text
        return answer.json() if answer.content else None

    return send
