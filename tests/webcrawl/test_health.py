from django.contrib.auth.models import User

from crawls.models import ChangedPage, Worker
from tests.support.waiting import eventually


def test_healthz_fails_without_workers_and_reports_the_indexs_lag(client, db):
    ChangedPage.objects.create(page_id=1)
    response = client.get("/healthz")
    assert response.status_code == 503
    report = response.json()
    assert (report["database"]["ok"], report["broker"]["ok"], report["workers"]["ok"]) == (True, True, False)
    assert report["index"]["pages_waiting"] == 1
    Worker.objects.create(name="w", crawls=True, indexes=True)
    assert client.get("/healthz").status_code == 200


def test_a_running_product_is_healthy(product):
    product.serve()
    eventually(lambda: product.sql("SELECT COUNT(*) FROM crawls_worker") == [(2,)])
    assert product.get("/healthz")["workers"]["alive"] == 2


def test_only_staff_see_the_status_page(client, crawler):
    assert client.get("/status/").status_code == 302
    client.force_login(User.objects.create_user("boss", is_staff=True))
    assert "Broker" in client.get("/status/").text


def test_settings_for_https_pass_djangos_deployment_checks(product):
    said = product.run("check", "--deploy", WEBCRAWL_URL="https://search.example.com")
    assert "no issues" in said.stdout
