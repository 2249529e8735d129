"""The prompt that asks for paraphrases of a post, and how they are read from the replies."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from healthposts.llm import Reply, refuses_to_write
from healthposts.posts import Post
from healthposts.prompting.classification import ClassificationTask
from healthposts.prompting.definition import read_definition
from healthposts.prompting.template import TEMPLATES, Template

Style = Literal["list", "single"]

SLOTS = 5
LINE = re.compile(r"^\W*tweet\s*#?([1-5])[\s*_]*[:.)–-][*_]*[^\S\n]*(.*)", re.IGNORECASE | re.MULTILINE)
PLACEHOLDER = re.compile(r"\[(?:tweet|text)\]", re.IGNORECASE)
# None is about health or a relative: a small model lets an example's words into its reply, which could flip a label.
EXAMPLES = {
    "cant believe I missed the bus again this morning lol": "lol I somehow missed the bus this morning, again",
    "New report finds that rents are rising in most cities": "Rents are going up in most cities, a new report says",
    "Do you hate it when it gets dark so early?": "Does it annoy you how early it gets dark?",
}


@dataclass(frozen=True)
class ParaphraseTask(ClassificationTask):
    """In the style `list`, one reply holds five numbered tweets. In `single`, five replies hold a post each."""

    style: Style

    @property
    def requests(self) -> int:
        """How often each prompt is sent."""
        return 1 if self.style == "list" else SLOTS

    @property
    def stop(self) -> list[str]:
        return [] if self.style == "list" else ["\n"]

    def messages(self, post: Post) -> list[dict[str, str]]:
        examples = [Post(text, text) for text in EXAMPLES if self.style == "single"]
        return self.prompt(Post(post.id, " ".join(post.text.split())), examples)

    def read(self, replies: Sequence[Reply]) -> list[str | None]:
        """The five posts in the replies to one prompt, with None for each that is missing, unfinished or refused."""
        if self.style == "single":
            return [None if reply.cut_short else _as_post(reply.text) for reply in replies]
        (reply,) = replies
        finished = reply.text.rpartition("\n")[0] if reply.cut_short else reply.text
        lines = {int(number): post for number, line in LINE.findall(finished) if (post := _as_post(line))}
        return [lines.get(slot + 1) for slot in range(SLOTS)]

    def _verdict(self, post: Post) -> str:
        return EXAMPLES[post.text]


def load_paraphrase_task(style: Style, template: str | None = None) -> ParaphraseTask:
    """`template` is the path of a Jinja file to use in place of the bundled one. It needs only `text`."""
    path = Path(template).expanduser() if template else TEMPLATES / f"paraphrase_{style}.jinja"
    return ParaphraseTask(read_definition("self_report"), Template(path), style)


def _as_post(line: str) -> str | None:
    text = PLACEHOLDER.sub("", line).strip()
    if re.fullmatch(r'["“][^"“”]*["”]|\[[^\[\]]*\]', text):
        text = text[1:-1].strip()
    return text if any(map(str.isalnum, text)) and not refuses_to_write(text) else None
