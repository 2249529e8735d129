import pytest

from healthposts import InputError
from healthposts.data.synonyms import read_synonyms


@pytest.mark.parametrize(
    "content", ["term,preferred\nZorv,Zorvex\n", "My names\n\nPREFERRED;Term\r\nzorvex ; ZORV\r\n;\r\n"]
)
def test_a_synonym_table_as_people_save_it(tmp_path, content):
    (tmp_path / "names.csv").write_text(content, encoding="utf-8-sig", newline="")
    assert read_synonyms(tmp_path / "names.csv") == {"zorv": "zorvex"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [("a,b\na,c", "line 3.*another preferred"), ("a,\nc,d", "line 2.*needs both"), ("a,b\nb,c", "final name")],
)
def test_an_unclear_synonym_table_is_refused(tmp_path, content, cause):
    (tmp_path / "names.csv").write_text(f"term,preferred\n{content}\n", encoding="utf-8")
    with pytest.raises(InputError, match=cause):
        read_synonyms(tmp_path / "names.csv")
