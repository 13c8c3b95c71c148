from search.backends import configured
from tests.search.backends.contract.test_writing import document, ids
from tests.support.crawling import update_index


def test_what_a_killed_commit_leaves_is_not_taken_for_damage(db, settings):
    update_index()
    backend = configured.backend()
    live = backend.names().live
    [folder] = settings.WEBCRAWL_DATA_DIR.glob(f"index/{live}")

    def commit(*documents):
        writer = backend.writer(live)
        writer.replace([each.pk for each in documents], documents)
        writer.commit()
        writer.finish()

    commit(document(1, "tea"), document(2, "tea"))
    before = (folder / "meta.json").read_bytes()
    commit(document(1, "coffee"))
    # A commit writes this file last.
    (folder / "meta.json").write_bytes(before)
    commit(document(1, "coffee"))
    assert (ids(backend, "tea"), ids(backend, "coffee")) == ([2], [1])
