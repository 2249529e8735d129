"""Rules that pick out hard posts by their wording alone, never by their label or by a model's mistakes."""

import re

from healthposts.posts import Post

NOISE = re.compile(
    r"""(?x)
    [@\#]\w | https?:// | www\.                            # a handle, a hashtag or a link
    | [\U0001F300-\U0001FAFF\u2600-\u27BF] | [:;]-?[()DP](?!\w)   # an emoji or a smiley
    | [!?]{2} | \.{3} | ([^\W\d])\1\1                      # repeated marks or letters
    | \b[A-Z]{3,}\W+[A-Z]{3,}\b                            # shouting
    | (?i:\b(?:lol|lmao|omg|wtf|ugh|tbh|idk|smh|rn|u|ur|im|dont|cant|didnt|gonna|wanna|cuz)\b)
    """
)
DOUBT = re.compile(
    r"""(?ix)
    \? | \b(?:maybe|perhaps|possibly|probably|might|may|could\ be|seem(?:s|ed)?|think|thought|guess|wonder(?:ing|ed)?
    | suspect(?:ed)? | unsure | not\ sure | do(?:\ not|n['’]?t)\ know | coincidence | whether | if
    | but | although | though | however | despite | unless)\b
    """
)


def is_noisy(post: Post) -> bool:
    """Whether it has a handle, hashtag, link, emoji, repeated marks or letters, shouting, or chat spelling."""
    return bool(NOISE.search(post.text))


def is_ambiguous(post: Post) -> bool:
    """Whether it has a question, a hedge, a condition or a contrast."""
    return bool(DOUBT.search(post.text))
