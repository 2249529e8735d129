"""Reposts, threads, markup and reviews, and the account of what was read."""

import json
from datetime import date

import pandas as pd
import pytest

from healthposts import InputError, InputWarning
from healthposts.data import iter_rows_and_posts, read_posts, read_with_account

STORY = "Second month on calmira and my ankles swell so much by the evening that I cannot get my work boots off"
CUT = f"RT @kit: {STORY[:70]}…"
DAY = "2026-05-06T08:00:00Z"


def said(path, **options):
    return [(post.text, post.author) for post in read_posts(path, **options)]


def texts(path, **options):
    return [post.text for post in read_posts(path, **options)]


@pytest.fixture
def saved(write):
    return lambda value: write("p.json", json.dumps(value))


def v2(references, includes, note):
    repost = {"id": "2", "author_id": "9", "text": CUT, references: [{"type": "retweeted", "id": "1"}]}
    return {
        "data": [repost],
        "includes": {includes: [{"id": "1", "author_id": "7", "text": "S…", note: {"text": STORY}}]},
    }


@pytest.mark.parametrize(
    "export",
    [
        v2("referenced_tweets", "tweets", "note_tweet"),
        v2("referenced_posts", "posts", "note_post"),
        [{"text": CUT, "user": {"id": 9}, "retweeted_status": {"full_text": STORY, "user": {"id": 7}}}],
        [{"rawContent": CUT, "user": {"id": 9}, "retweetedTweet": {"rawContent": STORY, "user": {"id": 7}}}],
        [{"text": STORY, "user_id": 9, "is_retweet": True, "retweet_text": STORY, "retweet_user_id": 7}],
        [{"text": STORY, "author_id": 9, "retweeted_user_id": 7}],
        [{"content": "", "account": {"acct": "9"}, "reblog": {"content": f"<p>{STORY}</p>", "account": {"acct": "7"}}}],
    ],
)
def test_a_repost_that_holds_its_original(saved, export):
    (post,) = read_posts(saved(export))
    assert (post.text, post.author, post.is_repost) == (STORY, "7", True)


@pytest.mark.parametrize(
    ("header", "first", "fan", "author"),
    [("username", "Kit", "lee", "Kit"), ("author_id", "7", "9", "7"), ("author_id,username", "7,kit", "9,lee", "7")],
)
def test_a_repost_whose_original_is_elsewhere_in_the_file(write, header, first, fan, author):
    path = write("p.csv", f"{header},text\n{fan},{CUT}\n{first},{STORY}\n{fan},RT @kit: {STORY}\n")
    assert said(path) == [(STORY, author)] * 3
    assert [post.is_repost for post in read_posts(path)] == [True, False, True]


@pytest.mark.parametrize(
    ("column", "own", "repost"),
    [("isRetweet", "FALSE", "TRUE"), ("referenced_tweets.retweeted.id", "", "51"), ("type", "reply", "Retweet")],
)
def test_a_repost_that_only_a_column_shows(write, column, own, repost):
    assert said(write("p.csv", f"user,text,{column}\nkit,hives,{own}\nlee,hives,{repost}\n")) == [("hives", "kit")] * 2


def test_a_repost_whose_original_is_absent(write):
    rows = ["1,a,RT @kit: so tired", "2,b,RT @kit: so tired", "3,c,so tired", "4,d,same RT @kit: so tired"]
    path = write("p.csv", "\n".join(["user_id,username,text", *rows]))
    assert said(path) == [("so tired", "kit"), ("so tired", "kit"), ("so tired", "3"), ("same RT @kit: so tired", "4")]
    assert next(iter_rows_and_posts(path))[0].cells["text"] == "RT @kit: so tired"


def test_a_repost_with_spans_keeps_the_text_that_they_count(saved):
    (post,) = read_posts(saved([{"text": "RT @kit: hives", "user": "lee", "spans": [[9, 14, "ADR"]]}]))
    assert (post.spans[0].text_in(post.text), post.author) == ("hives", "kit")


def test_quotes_and_counts_are_not_reposts(saved):
    quote = {"text": "same", "author_id": "9", "retweet_count": 3, "retweeted": False, "is_retweet": False}
    assert said(saved([quote | {"referenced_tweets": [{"type": "quoted", "id": "1", "text": STORY}]}])) == [
        ("same", "9")
    ]


@pytest.mark.parametrize(
    "content",
    [
        "title,comment_id,body\nSwollen ankles,c1,Poor you\nHair loss,c2,Try tea",
        "title,selftext,body\nSwollen ankles,Help,Poor you\nHair loss,Help,Try tea",
        "title,post_text,comment_text\nSwollen ankles,Help,Poor you\nHair loss,Help,Try tea",
        "title,parent_id,body\nSwollen ankles,t3_a,Poor you\nHair loss,t3_b,Try tea",
        "title,type,text\nSwollen ankles,comment,Poor you\nHair loss,Comment,Try tea",
        "title,content\nSwollen ankles,Poor you\nSwollen ankles,Try tea",
        "title,content\nRe: Swollen ankles,Poor you\nRE: Hair loss,Try tea",
    ],
)
def test_a_thread_is_not_joined_to_its_comments(write, content):
    assert texts(write("p.csv", content)) == ["Poor you", "Try tea"]


def test_replies_to_several_threads_in_the_order_of_their_dates(write):
    rows = [f"{title},reply {n}" for n, title in enumerate(["Ankles", "Hair"] * 3)]
    assert texts(write("p.csv", "\n".join(["title,body", *rows]))) == [f"reply {n}" for n in range(6)]


def test_a_text_that_repeats_beside_comments_is_asked_about(write):
    path = write("p.csv", "text,comment\nMy ankles swell,Poor you my dear\nMy ankles swell,Try some tea\n")
    with pytest.raises(InputError, match="'text' repeats beside different cells of 'comment'"):
        read_posts(path)
    assert texts(path, text_column="comment") == ["Poor you my dear", "Try some tea"]


def test_a_table_of_threads_and_comments(write):
    header = "id,author,date,title,selftext,comment_id,comment_author,comment_date,comment_body\n"
    thread = "p,kit,2026-05-01,Ankles,Help"
    path = write("p.csv", f"{header}{thread},,,,\n{thread},c,lee,2026-05-06,Poor you\n{thread},d,x,,[removed]\n")
    with pytest.warns(InputWarning, match="no text"):
        found = [(post.id, post.author, post.date.day, post.text) for post in read_posts(path)]
    assert found == [("p", "kit", 1, "Ankles\n\nHelp"), ("c", "lee", 6, "Poor you")]


def test_a_posts_own_title_is_still_joined(write):
    assert texts(write("p.csv", "title,comment\nBad,Hives\nGood,Calm\n")) == ["Bad\n\nHives", "Good\n\nCalm"]
    assert texts(write("p.csv", "text,comment\nHives,unsure\n")) == ["Hives"]


def test_placeholders(saved):
    gone = [
        "[deleted by user]",
        "[ Removed by moderator ]",
        "[ Removed by Reddit on account of violating the [content policy](/help/contentpolicy). ]",
        "\\[removed\\]",
        "[unavailable]",
        "fork cloud lamp\n\n*This post was mass deleted and anonymized with [Redact](https://example.org)*",
    ]
    kept = ["[deleted] my app, then felt better", "[removed by surgeon]"]
    with pytest.warns(InputWarning, match=": 6 "):
        found = said(saved([{"body": body, "author": "Anonymous"} for body in gone + kept]))
    assert found == [(body, None) for body in kept]


def test_markup_goes_and_words_stay_apart(saved, write):
    html = '<p>On <a href="x">#<span>calmira</span></a>, BP &lt;90</p><p>weak<br>can&#39;t stand</p><ul><li>a<li>b</ul>'
    (post,) = read_posts(saved([{"content": html, "spoiler_text": "meds", "account": {"acct": "kit"}}]))
    assert post.text == "meds\n\nOn #calmira, BP <90\n\nweak\ncan't stand\n\na\n\nb"
    assert texts(write("p.csv", "content\n<p>weak</p><p>pale</p>\n")) == ["weak\n\npale"]
    assert texts(saved([{"comment": 'BP <90<br>at <a href="https://example.org">1:20</a>'}])) == ["BP <90\nat 1:20"]


@pytest.mark.parametrize(
    "text", ["BP <90 and HR >100", "<3 this drug", "<user> a<b and c>d <url>", "type <p> or <br> first"]
)
def test_plain_text_keeps_its_angle_brackets(saved, text):
    assert texts(saved([{"content": text}])) == [text]


def skeet(n):
    record = {"text": f"post {n}", "createdAt": DAY}
    return {"uri": f"at://{n}", "author": {"did": f"a{n}"}, "record": record, "labels": [{"val": "spam"}]}


def youtube(n):
    return {"id": n, "snippet": {"textDisplay": f"<b>post</b> {n}", "authorDisplayName": f"a{n}", "publishedAt": DAY}}


def reply(n, **more):
    return {"id": n, "message": f"post {n}", "ownerUsername": f"a{n}", "createTimeISO": DAY, **more}


@pytest.mark.parametrize(
    "export",
    [
        {"posts": [skeet(1), skeet(2)], "cursor": "x"},
        {"feed": [{"post": skeet(1)}, {"post": skeet(2), "reply": {"parent": skeet(1)}}], "cursor": "x"},
        {"thread": {"post": skeet(1), "replies": [{"post": skeet(2), "replies": []}]}},
        [{"did": f"a{n}", "kind": "commit", "commit": {"record": skeet(n)["record"]}} for n in (1, 2)],
        {"items": [{"snippet": {"topLevelComment": youtube(1)}, "replies": {"comments": [youtube(2)]}}]},
        {"kind": "youtube#commentListResponse", "items": [youtube(1), youtube(2)]},
        [youtube(1)["snippet"], youtube(2)["snippet"]],
        [reply(1, replies=[reply(2)])],
        [reply(1, comments={"data": [reply(2)]})],
        [{"cid": n, "text": f"post {n}", "uniqueId": f"a{n}", "createTime": 1778054400} for n in (1, 2)],
        [{"URL": n, "Hit Sentence": f"post {n}", "Influencer": f"a{n}", "Date": "06-May-2026 08:00AM"} for n in (1, 2)],
        [
            {"Query Id": 1, "Page Type": "x", "Title": n, "Full Text": f"post {n}", "Author": f"a{n}", "Date": DAY}
            for n in (1, 2)
        ],
        {
            "type": "OrderedCollection",
            "orderedItems": [{"actor": f"a{n}", "published": DAY, "object": {"content": f"post {n}"}} for n in (1, 2)],
        },
    ],
)
def test_platforms_and_scrapers(saved, export):
    assert [(post.text, post.author, post.date, post.label) for post in read_posts(saved(export))] == [
        (f"post {n}", f"a{n}", date(2026, 5, 6), None) for n in (1, 2)
    ]


def test_a_nested_export_that_was_saved_as_a_table(tmp_path):
    pd.json_normalize([youtube(1)], sep="/").to_csv(tmp_path / "p.csv", index=False)
    assert said(tmp_path / "p.csv") == [("post 1", "a1")]


@pytest.mark.parametrize("end", [b'{"text": "thr', b'{"text": "x", "user": {"id": 1}', '{"text": "😀'.encode()[:-2]])
def test_a_last_line_that_was_cut_off(write, end):
    with pytest.warns(InputWarning, match=r"cut off: 1 \(line 3\)"):
        assert texts(write("p.jsonl", '{"text": "é"}\n{"text": "two"}\n'.encode() + end)) == ["é", "two"]


REVIEWS = "Product,Review,Side effects\ncalmira,Slept well at last,Dry mouth by morning\nzorvex,No change,NA\n"


def test_a_review_in_parts(write):
    path = write("p.csv", REVIEWS)
    with pytest.raises(InputError, match="any of 'Review', 'Side effects'"):
        read_posts(path)
    with pytest.raises(InputError, match="'benefits' is not among"):
        read_posts(path, text_column=["review", "benefits"])
    posts = read_posts(path, text_column=["side_effects", "review"], drug_column="product")
    assert [(post.drug, post.text) for post in posts] == [
        ("calmira", "Dry mouth by morning\n\nSlept well at last"),
        ("zorvex", "No change"),
    ]


def test_counts_and_flags_are_not_parts_of_a_review(write):
    (post,) = read_posts(write("p.csv", "drugName,review,side_effects,comments\ncalmira,Slept well,1,12\n"))
    assert (post.drug, post.text, post.extra["drugName"]) == ("calmira", "Slept well", "calmira")
    with pytest.raises(InputError, match="which column holds the text"):
        read_posts(write("p.csv", "story,reviews\nSlept well at last,12\n"))


def test_the_account_names_columns_and_counts_but_no_cell_or_path(write):
    header = "id,user,drug,text,notes,created_at\n"
    rows = "1,kit,calmira,my palms itch,call her back today,Wed May 06 08:00:00 +0000 2026\n2,kit,,[removed],,\n"
    with pytest.warns(InputWarning):
        _, account = read_with_account(write("p.csv", f"{header}{rows}{header}3,lee,,RT @kit: my palms itch,,\n"))
    assert account.lines() == [
        "Posts read: 2. Columns: text 'text'; id 'id'; author 'user'; date 'created_at'; drug 'drug'.",
        "Other columns that hold prose, and were not read: 'notes'.",
        "Rows left out: 2 (repeats of the header: 1; no text: 1).",
        "Reposts, read as their first author's words: 1.",
    ]
