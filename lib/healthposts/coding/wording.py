"""What two wordings of one complaint share: "my knees ached terribly" and "Knee pain" are both {knee, pain}."""

import functools
import re

# They say how much, how long or whose, and not what.
_FILLER = frozenset(
    """a an the my his her their our your its i im ive me he she it in of on at to with and both is am are was were be
    been being has have had having get gets getting got gotten feel feels feeling feelings felt some very really so
    extreme extremely severe severely terrible terribly horrible horribly horrendous awful intense mild mildly slight
    slightly bit little minor major constant constantly chronic persistent occasional occasionally ongoing serious
    excruciating unbearable debilitating incredible incredibly massive super total totally complete completely
    somewhat quite always left right significant moderate lots lot kinda sudden area region episodes bouts""".split()  # noqa: SIM905
)
_SAME = {
    "pain": "pains painful ache aches ached aching achy achey achiness sore soreness hurt hurts hurting",
    "not": "no cant cannot couldnt wont wouldnt didnt dont unable inability",
    "trouble": "difficulty difficulties",
    "problem": "problems issue issues",
    "foot": "feet",
    "calf": "calves",
    "muscle": "muscular",
    "swelling": "swollen swelled",
    "weak": "weakness weakened",
    "stiff": "stiffness",
    "numb": "numbness",
    "cramp": "cramping cramped",
    "tingling": "tingle tingles tingly",
    "itchy": "itch itches itching itchiness",
    "twitch": "twitches twitching twitchy",
    "stomach": "tummy belly",
    "loss": "lost losing lose lack",
    "high": "raised elevated increased increase increasing higher",
    "low": "decreased decrease reduced lowered diminished",
}
_USUAL = {word: usual for usual, words in _SAME.items() for word in words.split()}
# What is felt, as against where. To an embedding, a numb shoulder is much like a painful one.
SENSATIONS = frozenset(
    ["pain", "numb", "tingling", "cramp", "spasm", "swelling", "weak", "stiff", "itchy", "rash", "twitch", "bleeding"]
)
PLAIN_WORDS = _FILLER | _USUAL.keys()
_CIRCUMSTANCE = re.compile(
    r"^(?:(?:it )?(?:makes?|made|making|gives?|gave|giving|caused) me|can['’]?t stop|couldn['’]?t stop|keeps?|kept)\b"
    r"|\b(?:all the time|at all|as hell|af)\b"
    r"|\b(?:(?:for|in|within) (?:[\d.]+|a|a few|one|two|three) ?(?:day|week|month|year)s?)\b"
)
_WEIGHT = re.compile(r"\b[\d.]+\+? ?(?:lbs?|pounds?|kgs?|kilos?|stone)\b")
_UP = re.compile(r"\b(?:high|gain\w*|rais\w+|elevat\w+|increas\w+|hyper\w+|fast|rapid|excess\w*)\b")
_DOWN = re.compile(r"\b(?:low|los[st]|losing|decreas\w+|reduc\w+|drop\w*|hypo\w+|slow|deficien\w+)\b")


def words_of(phrase: str) -> list[str]:
    # Letters held down for effect, as in "sooooo tired", count once.
    return re.findall(r"[^\W_]+", re.sub(r"([a-z])\1{3,}", r"\1", re.sub("['’]", "", phrase.casefold())))


@functools.lru_cache(maxsize=10_000)
def gist(phrase: str) -> frozenset[str]:
    """The words that carry meaning, each in its usual form."""
    words = words_of(phrase)
    # The letter in "vitamin A" or "type I" is no filler.
    return frozenset(_usual(word) for word in words if word not in _FILLER or (len(word) == 1 and word == words[-1]))


def after_denial(phrase: str) -> str:
    """What follows an opening "no" or "never", or else nothing."""
    denial = re.match(r"(?:no|not|never|without|zero) (?:(?:more|longer|any|had|got) )*", " ".join(words_of(phrase)))
    return denial.string[denial.end() :] if denial else ""


def complaint_in(phrase: str) -> str:
    """Without how much and how long. An embedding takes "severe cramps" to be like "severe pain"."""
    text = _WEIGHT.sub("10 lbs", _CIRCUMSTANCE.sub(" ", phrase.casefold()))
    words = text.split() or phrase.casefold().split()
    start = next((at for at, word in enumerate(words) if word not in _FILLER), 0)
    return " ".join(words[start:])


def are_opposite(phrase: str, other: str) -> bool:
    """Whether one says up and the other down. Embeddings put such pairs close together."""
    ups, downs = ([bool(way.search(text.casefold())) for text in (phrase, other)] for way in (_UP, _DOWN))
    return ups[0] != ups[1] and downs[0] != downs[1] and ups[0] != downs[0]


@functools.lru_cache(maxsize=100_000)
def _usual(word: str) -> str:
    if word in _USUAL:
        return _USUAL[word]
    return word[:-1] if len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "is", "us")) else word
