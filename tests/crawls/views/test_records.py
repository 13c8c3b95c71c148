import csv
import io
import re

import openpyxl
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from crawls.models import Record, Site
from crawls.options import rule_checks
from crawls.reports import exports, tables
from tests.support.crawling import crawl


@pytest.fixture
def table(admin, serve):
    html = "<li><b>=cmd|' /c calc'!A0</b><i>10</i><li><b>绿茶</b><i>-9</i><li><b>红茶</b><i>200</i><li><b>水</b>"
    rule = {"each": "li", "record": "drink", "fields": {"name": "b", "price": {"css": "i", "type": "number"}}}
    return f"/sites/{crawl(serve({'/': html}).url, rules=rule_checks.check([rule])).site_id}/records/"


def test_the_table_filters_sorts_and_shows_how_often_each_field_is_filled(client, table):
    def names(query):
        return [record.values["name"][:2] for record, _ in client.get(f"{table}?{query}").context["lines"]]

    assert names("sort=price") == ["绿茶", "=c", "红茶", "水"]
    assert names("q=茶&sort=-price") == ["红茶", "绿茶"]
    assert [column["filled"] for column in client.get(table).context["columns"]] == [100, 75]


def test_downloads_keep_chinese_and_numbers_and_hold_no_formula(client, table):
    data = client.get(f"{table}?format=csv").getvalue()
    assert data.startswith(b"\xef\xbb\xbfname,price,")
    assert [row[:2] for row in csv.reader(io.StringIO(data.decode()))][1:3] == [
        ["'=cmd|' /c calc'!A0", "10"],
        ["绿茶", "-9"],
    ]
    sheet = openpyxl.load_workbook(io.BytesIO(client.get(f"{table}?format=xlsx").getvalue())).active
    assert (sheet["A2"].data_type, sheet["A3"].value, sheet["B3"].value) == ("s", "绿茶", -9)


def test_a_table_with_no_rows_still_has_its_header():
    assert b"".join(tables.encode("csv", ["a"], [])) == b"\xef\xbb\xbfa\r\n"


def test_records_follow_their_sites_access_rule(client, table):
    record = f"/records/{Site.objects.get().records.first().pk}/"
    assert [client.get(path).status_code for path in (record, "/admin/crawls/record/")] == [200, 200]
    client.logout()
    assert [client.get(path).status_code for path in (table, f"{table}?format=csv", record)] == [404] * 3


@pytest.mark.parametrize("kind", [None, "a"])
def test_each_step_of_an_export_reads_on_in_an_index_and_sorts_nothing(db, kind):
    """A step that sorted the site's records would make the whole export take time in the square of their number."""
    sites = [Site.objects.create(name=name, start_urls=[]) for name in "xyz"]
    seen = dict.fromkeys(("first_seen", "last_seen"), timezone.now())
    Record.objects.bulk_create(
        Record(site=sites[n % 3], kind="ab"[n % 2], key=n, page_key=n, page_digest=n, **seen) for n in range(3000)
    )
    with CaptureQueriesContext(connection) as queries:
        assert len(list(exports.records(sites[:2], Record.objects.all(), kind)[1])) == (1000 if kind else 2000)
    steps = [query["sql"] for query in queries if "crawls_record" in query["sql"]]
    with connection.cursor() as cursor:
        for step in steps:
            cursor.execute(f"{connection.ops.explain_query_prefix()} {step}")
            assert not re.search("TEMP B-TREE|filesort|Sort:", str(cursor.fetchall())), step
    assert len(steps) > 10
