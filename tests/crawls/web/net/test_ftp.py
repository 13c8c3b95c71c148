import shutil

import pytest
import trustme

from crawls.models import Site
from crawls.web import urls
from crawls.web.why import Why
from search.explaining import explain
from tests.support import files
from tests.support.crawling import search
from tests.support.files import fill
from tests.support.folders import crawl, downloaded, reasons, texts

pytestmark = pytest.mark.usefixtures("db")

ALL = {"a.txt": "apples", "b.txt": "barley", "通知 1.docx": "评审办法"}


@pytest.fixture
def top(tmp_path):
    shared = {"a.txt": "apples", "b.txt": "barley", "学校/2/3/通知 1.docx": files.docx("评审办法")}
    return fill(tmp_path / "ftp", {f"公开/{name}": content for name, content in shared.items()} | {"beside.txt": "x"})


def folder_on(server):
    return urls.start_url(server.url + "公开")


@pytest.mark.parametrize(
    "how",
    [{}, {"without": ["MLSD", "MLST", "OPTS"]}, {"encoding": "gbk"}, {"most_connections": 1}],
    ids=["modern", "old", "gbk", "one connection"],
)
def test_a_folder_is_crawled_and_then_only_what_has_changed(serve_ftp, top, how):
    server = serve_ftp(top, **how)
    first = crawl(folder_on(server))
    assert (texts(), first.failed) == (ALL, 0)
    [result] = search("评审办法").items
    assert (result.title.text, urls.readable(result.url)) == ("通知 1.docx", server.url + "公开/学校/2/3/通知 1.docx")
    assert explain(urls.readable(result.url), Site.objects.all()).outcome == "stored"

    fill(top, {"公开/a.txt": "apricots"})
    shutil.rmtree(top / "公开/学校")
    server.commands.clear()
    second = crawl(folder_on(server))
    assert (texts(), second.failed) == ({"a.txt": "apricots", "b.txt": "barley"}, 0)
    assert "/公开/b.txt" not in server.sent("RETR")


def test_tls_is_verified_and_the_password_opens_downloads_too(serve_ftp, top, tmp_path, client, admin):
    authority = trustme.CA()
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "key.pem")
    server = serve_ftp(top, password="密码 1", pem=tmp_path / "key.pem")
    assert "--ca-file" in crawl(folder_on(server), auth="lin:密码 1").message
    assert server.sent("PASS") == []
    crawl(folder_on(server), ca_file=authority.cert_pem.bytes().decode())
    assert texts() == ALL
    assert downloaded(client.get(search("apples").items[0].download)) == b"apples"
    assert "write ftps://" in crawl(folder_on(server).replace("ftps:", "ftp:")).message


def test_a_server_without_tls_is_not_given_the_password_meant_for_ftps(serve_ftp, top):
    server = serve_ftp(top, password="secret")
    assert Why.FTP_WITHOUT_TLS() in crawl(server.url.replace("ftp:", "ftps:"), auth="lin:secret").message
    assert server.sent("PASS") == []


@pytest.mark.parametrize("options", [{}, {"ignore_robots": True}])
def test_a_wrong_password_is_sent_once(serve_ftp, top, options):
    server = serve_ftp(top, password="secret")
    done = crawl(folder_on(server), server.url + "beside.txt", auth="lin:wrong", **options)
    assert (done.state, server.sent("PASS")) == ("failed", ["wrong"])
    assert Why.FTP_REFUSED_PASSWORD() in done.message


def test_a_private_server_is_entered_only_on_purpose(serve_ftp, top):
    server = serve_ftp(top)
    assert "is a private address" in crawl(folder_on(server), trusted=False).message
    assert server.commands == []


def test_data_connections_go_to_the_checked_address_whichever_the_server_names(serve_ftp, top):
    # Nothing listens there, so any file that arrives came from the first address.
    crawl(folder_on(serve_ftp(top, masquerade_address="127.0.0.9")))
    assert texts() == ALL


def test_a_server_that_is_down_or_empty_removes_nothing(serve_ftp, top):
    server = serve_ftp(top)
    crawl(folder_on(server))
    shutil.rmtree(top / "公开")
    assert "is not there" in crawl(folder_on(server)).message
    (top / "公开").mkdir()
    assert "is empty" in crawl(folder_on(server)).message
    server.close()
    assert "Connection refused" in crawl(folder_on(server), retries=0).message
    assert texts() == ALL


def test_what_may_not_be_read_is_not_taken_for_gone(serve_ftp, top):
    server = serve_ftp(top)
    crawl(folder_on(server))
    server.users.override_perm("anonymous", str(top / "公开/学校"), "", recursive=True)
    second = crawl(folder_on(server))
    assert texts() == ALL
    assert "550" in reasons(second)["通知 1.docx"]


def test_a_transfer_that_is_broken_off_costs_no_other_file(serve_ftp, top):
    fill(top, {"公开/0.txt": "a" * 3_000_000, "公开/0.xyz": "a" * 3_000_000})
    done = crawl(folder_on(serve_ftp(top)), max_document_size=1, threads=1)
    assert texts() == ALL
    assert "--max-document-size" in reasons(done)["0.txt"]
    assert reasons(done)["0.xyz"] == Why.UNKNOWN_FORMAT()


def test_a_name_cannot_carry_a_command(serve_ftp, top):
    server = serve_ftp(top)
    assert crawl(server.url + "a%0D%0ADELE%20beside.txt").state == "failed"
    assert server.sent("DELE") == []


def test_allowing_some_files_keeps_no_folder_of_an_old_server_out(serve_ftp, top):
    crawl(folder_on(serve_ftp(top, without=["MLSD", "MLST"])), allow=(r"\.docx$",))
    assert list(texts()) == ["通知 1.docx"]
