import pytest

from crawls.web.scrape import values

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
DAYS = ["2024年3月5日 10:00", "2024/03/05", "20240305", "March 5th, 2024", "5 Mar 2024", "二〇二四年三月五日"]


def test_numbers_are_read_as_sites_write_them():
    assert {written: values.number(written) for written in NUMBERS} == NUMBERS


def test_dates_are_read_as_sites_write_them():
    assert {values.day(written) for written in DAYS} == {"2024-03-05"}
    assert values.day("25/12/2024") == values.day("12/25/2024") == "2024-12-25"


@pytest.mark.parametrize(
    ("read", "written"), [(values.number, "12,5"), (values.number, "free"), (values.day, "03/04/2024")]
)
def test_what_is_ambiguous_is_refused_rather_than_guessed(read, written):
    with pytest.raises(ValueError, match=written):
        read(written)
