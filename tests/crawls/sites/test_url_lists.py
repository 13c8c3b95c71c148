import pytest

from crawls.sites import url_lists

BOTH = ["http://a.test/x?ids=1,2", "https://b.test/"]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffhttp://a.test/x?ids=1,2\r\n\r\nHTTPS://B.TEST\r\n",
        'Our sites\n\nname,URL,note\nA,"http://a.test/x?ids=1,2",old\n,,\nB,https://b.test/,new',
        "名称;网址\n甲;a.test/x?ids=1,2\n乙;https://b.test/",
        "1\thttp://a.test/x?ids=1,2\n2\thttps://b.test/\n3\thttps://b.test/",
    ],
)
def test_a_list_is_read_however_it_was_saved(text):
    assert url_lists.parse(text) == url_lists.UrlList(BOTH, [])


def test_a_bad_row_is_reported_by_its_number_and_the_rest_go_ahead():
    parsed = url_lists.parse("url\nhttp://a.test/x?ids=1,2\n\nnot an address\nhttp://[x]/\nhttps://b.test/")
    assert parsed.urls == BOTH
    assert [problem[:6] for problem in parsed.problems] == ["Row 4:", "Row 5:"]
