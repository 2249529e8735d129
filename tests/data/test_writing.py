import warnings

import bioc
import pytest
from hypothesis import given
from hypothesis import strategies as st

from healthposts import InputError, Post, Span, read_posts
from healthposts.data.writing import write_bioc, write_brat
from healthposts.posts import WORD

PIECES = ["rash", "µg", "测试", "😀", " ", "\n", "\r\n", "\t", "&amp;", "<b>", "]]>", "\xa0", "\u2028", "\ufeff", "T1 "]
IDS = ["1", "007", "a.b", "A.B", "../up", "r/drugs:1", "CON", "x.", ".x", "é", "9" * 300, "README"]


@st.composite
def posts(draw):
    made = []
    for name in draw(st.lists(st.sampled_from(IDS), min_size=1, max_size=3, unique=True)):
        text = "".join(draw(st.permutations(["zorvex ", *draw(st.lists(st.sampled_from(PIECES), max_size=10))])))
        words = [word.span() for word in WORD.finditer(text)]
        runs = st.lists(st.sampled_from(words), min_size=1, max_size=2).map(lambda two: (min(two)[0], max(two)[1]))
        spans = [
            Span(label, [run]) for label, run in draw(st.lists(st.tuples(st.sampled_from("AB"), runs), max_size=3))
        ]
        made.append(Post(name, text, spans=[*spans, *[Span("A", [words[0], words[-1]])] * (len(words) > 2)]))
    return made


@pytest.mark.parametrize(("write", "name"), [(write_bioc, "posts.xml"), (write_brat, "posts")])
@given(posts=posts())
def test_what_is_written_reads_back_the_same(tmp_path_factory, write, name, posts):
    folder = tmp_path_factory.mktemp("written")
    write(posts, folder / name)
    with warnings.catch_warnings(action="error"):
        assert set(read_posts(folder / name)) == set(posts)
    assert [path.name for path in folder.iterdir()] == [name]


POST = Post("p1", "5 µg 😀 gave arm and\nleg pain", spans=[Span("ADR", [(12, 15), (24, 28)]), Span("X", [(16, 23)])])


def test_the_files_are_what_other_tools_expect(tmp_path):
    write_brat([POST], tmp_path / "brat")
    entities = "T1\tADR 12 15;24 28\tarm pain\nT2\tX 16 19;20 23\tand leg\n"
    assert (tmp_path / "brat/p1.ann").read_bytes() == entities.encode()
    write_bioc([Post("p1", POST.text, spans=POST.spans[1:])], tmp_path / "p.xml")
    bioc.validate(bioc.biocxml.loads((tmp_path / "p.xml").read_text(encoding="utf-8")))


def test_a_character_that_xml_forbids_shifts_no_span(tmp_path):
    write_bioc([Post("1", "\0\x0b\ud83d rash", spans=[Span("ADR", [(4, 8)])])], tmp_path / "p.xml")
    assert read_posts(tmp_path / "p.xml") == [Post("1", "\ufffd\ufffd\ufffd rash", spans=[Span("ADR", [(4, 8)])])]


def test_brat_refuses_to_replace_a_folder_or_to_garble_a_type(tmp_path):
    with pytest.raises(InputError, match="corrections"):
        write_brat([POST], tmp_path)
    with pytest.raises(InputError, match="'side effect' is not"):
        write_brat([Post("1", "rash", spans=[Span("side effect", [(0, 4)])])], tmp_path / "new")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("names", [("training set.xml", "test set.xml"), ("CDR_TrainingSet.XML", "Test/all.xml")])
def test_a_folder_of_bioc_files_is_one_corpus_split_by_their_names(tmp_path, write, names):
    for name in names:
        write_bioc([POST], tmp_path / "latest" / name)
    write("latest/README.txt", "About these files")
    write("latest/__MACOSX/._test set.xml", "junk")
    found = {post.split: (post.id, post.spans) for post in read_posts(tmp_path / "latest")}
    assert found == {
        split: (f"{name[:-4]}/p1", POST.spans) for split, name in zip(("train", "test"), names, strict=True)
    }
    write("latest/broken.xml", "<collection>")
    with pytest.raises(InputError, match=r"broken\.xml: it is not well-formed"):
        read_posts(tmp_path / "latest")
