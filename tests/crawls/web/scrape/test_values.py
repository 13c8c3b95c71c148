import pytest

from crawls.web.scrape import values
from crawls.web.scrape.fields import Scraper
from crawls.web.scrape.rules import Field
from crawls.web.types import Source

NUMBERS = {
    "¥1,234.50": 1234.5,
    "１２元": 12,
    "1.2万": 12000,
    "3万亿": 3 * 10**12,
    "15k views": 15000,
    "5 kg": 5,
    "-$3": -3,
}
NUMBERS |= {"$2.5 million": 2500000, "三百二十": 320, "两万五": 25000, "一千零五": 1005, "5千克": 5, "SKU-7": 7}
NUMBERS |= {"65W": 65, "5M cable": 5, "4K monitor": 4, "充电器 65W": 65, "Rs.499": 499, "No.7": 7, "$.99": 0.99}
NUMBERS |= {"5M": 5000000, "$5M raised": 5000000, "10W+": 100000, "1.2w": 12000, "2.5W 播放": 25000, "15K-20K": 15000}
NUMBERS |= {"1.299,00 €": 1299, "19,99 €": 19.99, "Rp 1.299.000": 1299000, "€1,299": 1299, "0.125 €": 0.125}
NUMBERS |= {"15K/月": 15000, "Salary 80K": 80000, "Population 2.5M": 2500000, "80K a year": 80000}
DAYS = ["2024年3月5日 10:00", "2024/03/05", "20240305", "March 5th, 2024", "5 Mar 2024", "二〇二四年三月五日"]


def test_numbers_are_read_as_sites_write_them():
    assert {written: values.number(written) for written in NUMBERS} == NUMBERS


def test_dates_are_read_as_sites_write_them():
    assert {values.day(written) for written in DAYS} == {"2024-03-05"}
    assert values.day("25/12/2024") == values.day("12/25/2024") == "2024-12-25"


@pytest.mark.parametrize(
    ("read", "written"),
    [
        (values.number, "12,5"),
        (values.number, "1.299 €"),
        (values.number, "EUR 12.500"),
        (values.number, "free"),
        (values.day, "03/04/2024"),
    ],
)
def test_what_is_ambiguous_is_refused_rather_than_guessed(read, written):
    with pytest.raises(ValueError, match=written):
        read(written)


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("$19<sup>99</sup>", 19.99),
        ("<sup>$</sup>1,019.<sup><i>50</i></sup>", 1019.5),
        ("¥19<sub>.90</sub>", 19.9),
        ("19<sup>1</sup> euros", 19),
        ("19.99<sup>12</sup>", 19.99),
        ("120 m<sup>2</sup>", 120),
        ("<b>1</b><b>9</b>", 19),
    ],
)
def test_raised_digits_are_cents_or_no_part_of_the_number(html, expected):
    scraper = Scraper(Source("http://shop.test/", f"<p>{html}</p>".encode(), "text/html; charset=utf-8"))
    assert scraper.take([Field("price", css="p", type="number")]) == ({"price": expected}, {})
