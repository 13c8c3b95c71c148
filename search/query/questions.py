"""Telling what a question is about from the words that only make it a question."""

import re
from dataclasses import replace
from functools import cache

from search.query.folding import fold
from search.query.syntax import Query, Term

_ASKING = frozenset("how what when where which who whom whose why".split())
_HELPING = frozenset("am are can could did do does has have is may must shall should was were will would".split())
_POINTING = frozenset("a an any i it me my our that the their there these they this those we you your".split())
_JOINING = frozenset("about and as at be been by for from had in into its of on or please to with".split())
_SMALL_WORDS = _ASKING | _HELPING | _POINTING | _JOINING
_WORDS_IN_A_SENTENCE = 4
_WISHES = (("i", "want"), ("i", "need"), ("i", "would"))
# As in "Ada's" and "what's".
_APOSTROPHE_S = re.compile(r"['’]s\W*$", re.IGNORECASE)
_CHINESE_FRAMING = (
    "请问|想问一?下|我想知道|我想|我要|"
    "[是在]?(?:什么|啥)(?:时候|时间|地方|意思|名字)|何时|为什么|为何|为啥|[是有叫]?(?:什么|啥)样?的?|"
    "(?:应?该|要)?(?:怎么[样办]?|怎样|如何)(?:才能)?|咋|"
    "[是在去到有]?哪(?:里|儿|些|一?[个位年天种家]|)|[是有]?多[少久]|几点|几号|是?谁|"
    "是不是|有没有|能不能|可不可以|要不要|是否|能否|可以(?=.*吗)|[吗呢啊呀吧]$"
)


def without_framing(query: Query, typed: str) -> Query:
    """A page need not have the words that frame a question. Outside of a question, it must have every word."""
    wanted = [[_without_apostrophe_s(term) for term in choice] for choice in query.wanted]
    is_asked_in_english = _is_english_question([choice[0] for choice in wanted], typed)

    def only_frames(choice: list[Term]) -> bool:
        term = choice[0]
        if len(choice) > 1 or not term.is_plain or term.unfinished:
            return False
        return not subjects(term.tokens) if term.is_run else is_asked_in_english and is_small(term)

    telling = [choice for choice in wanted if not only_frames(choice)]
    has_a_subject = any(term.operator.ranks for choice in telling for term in choice)
    if not has_a_subject or len(telling) == len(wanted):
        return replace(query, wanted=wanted)
    return replace(query, wanted=telling, sentence=query.terms)


def is_a_sentence(query: Query) -> bool:
    """A long page can have all the words of a sentence by chance, while the page that answers it lacks one."""
    has_a_chinese_phrase = len(query.wanted) > 1 and any(term.is_run and len(term.tokens) > 2 for term in query.terms)
    is_long = len(query.wanted) >= _WORDS_IN_A_SENTENCE or has_a_chinese_phrase
    return query.is_plain and (bool(query.sentence) or is_long)


def is_small(term: Term) -> bool:
    """Whether it is a word such as "the", which says nothing of what a page is about."""
    is_an_abbreviation = len(term.typed) > 1 and term.typed.isupper()
    return len(term.tokens) == 1 and term.tokens[0] in _SMALL_WORDS and not is_an_abbreviation


def subjects(run: tuple[str, ...]) -> list[str]:
    """What is left of a run of Chinese around the words that ask: 绿茶 and 泡, of 绿茶怎么泡."""
    return [stretch for stretch in _chinese_framing().split("".join(run)) if stretch]


@cache
def _chinese_framing() -> re.Pattern[str]:
    """Folding changes some Simplified characters too, 么 among them."""
    return re.compile(fold(_CHINESE_FRAMING))


def _without_apostrophe_s(term: Term) -> Term:
    if term.is_plain and len(term.tokens) > 1 and _APOSTROPHE_S.search(term.typed):
        return replace(term, tokens=term.tokens[:-1])
    return term


def _is_english_question(terms: list[Term], typed: str) -> bool:
    words = [term.tokens[0] for term in terms if term.is_plain]
    if len(words) < 2:
        return False
    if typed.rstrip().endswith(("?", "？")):
        return True
    first, second = words[:2]
    # "can bus" and "do while" ask nothing.
    opens_with_a_verb = first in _HELPING and second in _POINTING
    return (first in _ASKING and is_small(terms[0])) or opens_with_a_verb or (first, second) in _WISHES
