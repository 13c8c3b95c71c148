from urllib.parse import urljoin

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawls.web import urls
from crawls.web.links import LinkPolicy, resolve_all
from crawls.web.scope import Scope

BASE = "http://a.test/one/two/page.html?x=1"
words = st.text("abcXYZ019-_", min_size=1, max_size=5)
hrefs = st.lists(st.sampled_from([*"/\\?#%:@.&= \n\t\0[]a1新", "..", "//", "http:", "https:", "%2F", "%e6"])).map(
    "".join
)


@given(hrefs | st.text(), st.sampled_from(["utf-8", "gb18030", "cp1252"]))
def test_a_link_resolves_to_a_plain_web_address_or_to_nothing(href, encoding):
    url = urls.resolve(BASE, href, encoding)
    if url is not None:
        assert url.isascii() and url.isprintable() and url.startswith(("http://", "https://"))
        assert "#" not in url and " " not in url
        assert urls.resolve(BASE, url) == url
        assert urls.canonical(urls.canonical(url)) == urls.canonical(url)
        assert urls.readable(url).isprintable()


@given(st.lists(words | st.sampled_from([".", ".."]), min_size=1, max_size=6), st.sampled_from(["", "/"]))
def test_plain_paths_resolve_as_rfc_3986_has_it(segments, root):
    href = root + "/".join(segments)
    assert urls.resolve(BASE, href) == urljoin(BASE, href)


@given(hrefs, st.sampled_from([BASE, "http://a.test/one/two/other.html", "https://a.test/one/?y=/z/"]))
def test_remembering_links_by_folder_never_changes_where_they_lead(href, base):
    expected = urls.resolve(base, href)
    found = [link.key for link in resolve_all(base, [href], "utf-8", LinkPolicy())]
    own = urls.request_key(base)
    assert set(found) - {own} == ({urls.request_key(expected)} - {own} if expected else set())


@given(st.dictionaries(words, words, min_size=1, max_size=5), st.randoms())
def test_identity_ignores_the_order_of_parameters_and_tracking(params, random):
    pairs = [f"{name}={value}" for name, value in params.items()]
    mixed = [*pairs, "utm_source=mail", "PHPSESSID=1", "view=print"]
    random.shuffle(mixed)
    key = urls.request_key(f"http://a.test/p?{'&'.join(pairs)}")
    assert urls.request_key(f"http://a.test/p?{'&'.join(mixed)}", frozenset({"view"})) == key
    assert urls.request_key(f"http://a.test/p?{'&'.join(pairs)}x") != key


def test_identity_covers_the_method_and_body_but_not_the_case_of_escapes():
    assert urls.request_key("http://a.test/%e6%7Ea") == urls.request_key("http://a.test/%E6~a")
    assert len({urls.request_key(BASE), *(urls.request_key(BASE, method="POST", body=b) for b in "ab")}) == 3


@pytest.mark.parametrize(
    "typed", ["Example.COM", " http://example.com ", "ｈｔｔｐ：／／example。com", "<example.com/#top>"]
)
def test_an_address_is_understood_as_people_type_it(typed):
    assert urls.start_url(typed) == "http://example.com/"


def test_a_readable_url_decodes_only_what_hides_nothing():
    assert urls.readable("http://xn--fsq.test/%E6%96%B0%2F") == "http://例.test/新%2F"
    assert urls.readable("http://a.test/%D0%C2%CE%C5").endswith("%D0%C2%CE%C5")
    assert urls.readable("http://a.test/%E2%80%AEx").endswith("%E2%80%AEx")


def test_domain_scope_follows_the_public_suffix_list():
    scope = Scope("domain", ["http://www.a.com.cn/"])
    assert "https://news.a.com.cn/x" in scope
    assert "http://b.com.cn/" not in scope
    assert "https://a.test/" in Scope("host", ["http://a.test/"])
    assert "http://a.test:81/" not in Scope("host", ["http://a.test/"])
