import ssl
import subprocess
import warnings
from ipaddress import ip_network

import pytest
import trustme

from crawls.models import Crawl, Site
from crawls.web.net import tls
from tests.support.crawling import crawl, stored
from tests.support.server import Reply, page, redirect

pytestmark = pytest.mark.usefixtures("db")

SECRETS = {"auth": "mei:hunter2", "header": ("X-Token: hunter2",), "cookie": ("sid=hunter2",)}


def test_credentials_reach_the_site_and_the_jar_lasts_the_crawl(serve):
    site = serve({"/": Reply(page("", "/a"), headers={"Set-Cookie": "visit=1"}), "/a": page("a")})
    crawl(site.url, user_agent="Archivist/2", **SECRETS)
    sent = site.requests[-1].headers
    assert (sent["Authorization"], sent["X-Token"]) == ("Basic bWVpOmh1bnRlcjI=", "hunter2")
    assert (sent["Cookie"], sent["User-Agent"]) == ("sid=hunter2; visit=1", "Archivist/2")


def test_credentials_never_follow_a_redirect_to_another_host(serve, settings):
    settings.WEBCRAWL_ALLOWED_NETWORKS = (ip_network("127.0.0.1/32"),)
    other = serve({"/": page("moved")})
    crawl(serve({"/": redirect(other.url), "/robots.txt": redirect(other.url + "robots.txt")}).url, **SECRETS)
    assert other.paths == ["/"]
    assert not [each for each in other.requests if "hunter2" in str(each.headers) or "Authorization" in each.headers]


def test_credentials_are_in_no_page_and_encrypted_in_the_database(serve, client, admin):
    done = crawl(serve({"/": page("x")}).url, **SECRETS)
    paths = [done.get_absolute_url(), f"/sites/{done.site_id}/options/", f"/admin/crawls/site/{done.site_id}/change/"]
    assert "hunter2" not in "".join(client.get(path).text for path in paths)
    assert "hunter2" not in str([*Site.objects.values(), *Crawl.objects.values()])


def test_a_proxy_that_times_out_rests_and_the_next_takes_over(serve):
    site, bad = serve({}), serve({"*": Reply(wait=30)})
    good = serve({site.url: page("", "/a", "/b"), "*": lambda request: page(request.path)})
    with_password = good.origin.replace("//", "//mei:pw@")
    assert crawl(site.url, proxy=(bad.origin, with_password), timeout=0.5).stored == 3
    assert (len(bad.requests), site.requests) == (1, [])
    assert good.requests[-1].headers["Proxy-Authorization"] == "Basic bWVpOnB3"


@pytest.mark.parametrize("exempt", ["127.0.0.1", "a.test, 127.0.0.0/8", "*"])
def test_the_usual_proxy_variables_work(serve, monkeypatch, exempt):
    site, proxy = serve({"/": page("direct")}), serve({"*": page("proxied")})
    monkeypatch.setenv("http_proxy", proxy.origin)
    crawl(site.url)
    assert stored()["/"].puredata == "proxied"
    monkeypatch.setenv("no_proxy", exempt)
    crawl(site.url)
    assert stored()["/"].puredata == "direct"


@pytest.fixture
def authority():
    return trustme.CA(key_type=trustme.KeyType.RSA)


def context_for(authority, name="127.0.0.1"):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(name, key_type=trustme.KeyType.RSA).configure_cert(context)
    return context


def test_an_unknown_authority_is_refused_until_it_is_given(serve, authority):
    site = serve({"/": page("secure")}, tls=context_for(authority))
    assert "--ca-file" in crawl(site.url).message
    assert crawl(site.url, ca_file=authority.cert_pem.bytes().decode()).stored == 1


def test_the_usual_bundle_variable_may_name_a_folder(serve, authority, monkeypatch, tmp_path):
    site = serve({"/": page("secure")}, tls=context_for(authority))
    authority.cert_pem.write_to_path(tmp_path / "own.pem")
    subprocess.run(["openssl", "rehash", tmp_path], check=True)
    # A process reads the variable once.
    monkeypatch.setattr(tls, "context", tls.context.__wrapped__)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "missing"))
    assert "REQUESTS_CA_BUNDLE names no file" in crawl(site.url).message
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path))
    assert crawl(site.url).stored == 1


def test_a_certificate_for_another_name_needs_insecure(serve, authority):
    site = serve({"/": page("secure")}, tls=context_for(authority, "other.test"))
    assert "--insecure" in crawl(site.url, ca_file=authority.cert_pem.bytes().decode()).message
    assert crawl(site.url, insecure=True).stored == 1


def test_an_old_server_needs_old_tls(serve, authority):
    context = context_for(authority)
    with warnings.catch_warnings(action="ignore"):
        context.minimum_version = context.maximum_version = ssl.TLSVersion.TLSv1
    context.set_ciphers("DEFAULT:@SECLEVEL=0")
    site = serve({"/": page("old")}, tls=context)
    assert "--old-tls" in crawl(site.url, insecure=True, retries=0).message
    assert crawl(site.url, insecure=True, old_tls=True).stored == 1
