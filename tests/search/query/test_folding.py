from hypothesis import given
from hypothesis import strategies as st

from search.query.folding import Folded, fold


@given(st.text(st.characters(exclude_categories=["Cs", "Cn", "Co"]), max_size=12))
def test_folding_twice_changes_nothing_and_places_map_back_into_the_original(text):
    folded = Folded(text)
    assert folded.text == fold(text) == fold(fold(text))
    places = [folded.origin(place) for place in range(len(folded.text) + 1)]
    assert all(0 <= place <= len(text) for place in places)
    assert places[-1] == len(text)
