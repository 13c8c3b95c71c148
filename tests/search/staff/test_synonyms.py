import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from search.models import Synonyms
from tests.support import files
from tests.support.crawling import add_pages, found, search

pytestmark = pytest.mark.usefixtures("backend")


@pytest.fixture
def pages(api):
    add_pages(
        {
            "bus": "教职工班车时刻表：早上七点从东门发车。",
            "own": "校车安全管理办法",
            "park": "停车场收费标准",
            "shuttle": "The shuttles leave the east gate at seven.",
            "school": "Our school bus is yellow.",
            "home": "学生公寓的热水供应到晚上十点。",
        }
    )
    return api("post", "synonyms", words=["校车", "班车", "shuttle", "school bus"])


@pytest.mark.parametrize(
    ("query", "whole"),
    [
        ("校车", {"own", "bus", "shuttle", "school"}),
        ("校車", {"own", "bus", "shuttle", "school"}),
        ("校车时刻表", {"bus"}),
        ("School Bus gate", {"shuttle"}),
        ("shuttles yellow", {"school"}),
        ("班车 -shuttle", {"own", "bus", "school"}),
        ('"校车"', {"own"}),
        ("school", {"school"}),
    ],
)
def test_a_word_finds_the_others_of_its_group(pages, query, whole):
    assert set(found(query)) == whole


def test_the_typed_word_comes_first_and_a_synonym_is_marked_and_answers_a_question(pages, api):
    assert found("校车")[0] == "own"
    [item] = search("校车时刻表").items[:1]
    assert "班车" in "".join(text for text, is_marked in item.snippet.pieces() if is_marked)
    api("post", "synonyms", words=["宿舍", "学生公寓"])
    assert search("宿舍几点停水").items[0].url.endswith("home")


def test_an_edit_and_a_deletion_count_at_once(pages, api):
    assert api("post", "synonyms", words=["班车", "校车", "school bus", "shuttle"])["id"] == pages["id"]
    api("patch", f"synonyms/{pages['id']}", words=["校车", "停车场"])
    assert found("校车") == ["own", "park"]
    api("delete", f"synonyms/{pages['id']}", status=204)
    assert (found("校车"), api("get", "synonyms")["items"]) == (["own"], [])


@pytest.mark.parametrize("words", [[], ["校车"], ["Bus", "bus"], ["bus", "!!"], ["bus", "很" * 13]])
def test_a_group_needs_two_short_words(api, words):
    assert api("post", "synonyms", status=400, words=words)["error"].startswith("words: ")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16"])
@pytest.mark.parametrize("between", [",", "，", "、", "\t", ";", " = ", '","'])
def test_a_list_gives_the_same_groups_however_it_was_saved(staff, client, encoding, between):
    quote = '"' * ('"' in between)
    rows = [["常用同义词表"], [], ["词", "同义词1"], ["校车", "班车", "school bus"], ["宿舍", "学生公寓", ""]]
    saved = "\r\n".join(quote + between.join(row) + quote for row in rows).encode(encoding)
    for _ in range(2):
        said = client.post(
            "/portal/synonyms/", {"add-list": "", "file": SimpleUploadedFile("a.csv", saved)}, follow=True
        )
    assert sorted(Synonyms.objects.values_list("words", flat=True)) == [
        ["宿舍", "学生公寓"],
        ["校车", "班车", "school bus"],
    ]
    assert ("Groups added: 0" in said.text, "Line 1: " in said.text) == (True, True)


def test_a_pasted_list_may_have_spaces_and_a_workbook_is_named_as_such(staff, client):
    said = client.post("/portal/synonyms/", {"add-list": "", "pasted": "校车 班车\nschool bus shuttle"}, follow=True)
    assert (Synonyms.objects.get().words, "Line 2: " in said.text) == (["校车", "班车"], True)
    workbook = SimpleUploadedFile("a.xlsx", files.xlsx("a"))
    assert "Save the list as CSV" in client.post("/portal/synonyms/", {"add-list": "", "file": workbook}).text


def test_a_word_with_synonyms_leaves_the_others_open_to_correction(pages):
    assert search("班车 yelow").suggestion == "班车 yellow"


@pytest.mark.parametrize(("word", "typed"), [("wifi", "Wi-Fi"), ("e-mail", "email")])
def test_a_hyphen_makes_no_other_word(pages, api, word, typed):
    api("post", "synonyms", words=[word, "yellow"])
    assert found(typed) == ["school"]


@pytest.mark.parametrize(
    "pasted",
    [
        "序号,词,同义词\n1,宿舍,寝室,dorm\n2,110,报警",
        "1. 宿舍，寝室，dorm\n2) 110，报警",
        "1、宿舍，寝室，dorm\n2、110，报警",
        '宿舍,"寝室, dorm"\n110,报警',
        "宿舍：寝室、dorm\n110 报警",
        "- 宿舍 寝室 dorm\n- 110 = 报警",
    ],
)
def test_numbering_colons_and_shared_cells_give_the_same_groups(staff, client, pasted):
    client.post("/portal/synonyms/", {"add-list": "", "pasted": pasted})
    assert sorted(Synonyms.objects.values_list("words", flat=True)) == [["110", "报警"], ["宿舍", "寝室", "dorm"]]
