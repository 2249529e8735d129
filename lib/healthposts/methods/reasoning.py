"""Chain-of-thought prompting that a small model can follow: it reasons first, and is then asked for its answer."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from healthposts.llm import Reply
from healthposts.methods.prompted import PromptedClassifier
from healthposts.posts import Post, Prediction
from healthposts.prompting.calibration import Calibration


class ReasoningClassifier(PromptedClassifier):
    """Uncalibrated, the verdict that ends the reasoning stands, and only a reply without one gets a second question.

    Calibrated, every reply gets it, and the label comes from the probabilities of the second answer.
    """

    kind, version = "reasoning_classifier", 1

    reasoning: Literal[True] = True

    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        self._count_long(posts)
        task, calibration = self._task(), Calibration(**self.details["calibration"])
        replies = self._generate(posts)
        predictions = [task.parse(post, reply) for post, reply in zip(posts, replies, strict=True)]
        unsettled = [at for at, each in enumerate(predictions) if each.error and not replies[at].error]
        self.details["without_verdict"] = self.details.get("without_verdict", 0) + len(unsettled)
        again = range(len(posts)) if self.details["calibrated_on"] else unsettled
        answers = self._conclude([posts[at] for at in again], [replies[at] for at in again])
        for at, answer in zip(again, answers, strict=True):
            if answer.probabilities:
                label, score = calibration.decide(task, answer.probabilities)
                predictions[at] = Prediction(posts[at].id, label, score, reply=replies[at].text)
            else:
                predictions[at] = Prediction(posts[at].id, reply=answer.text, error=answer.error)
        return predictions

    def estimate(self, train_posts: int, dev_posts: int, test_posts: int, words_per_post: float = 30) -> dict[str, int]:
        first = super().estimate(train_posts, dev_posts, test_posts, words_per_post)
        if not self._fitting_requests(dev_posts):
            return first
        unaided = PromptedClassifier(**dict(self) | {"shots": 0})
        second = Counter(unaided.estimate(0, 0, first["requests"], words_per_post))
        second["prompt_tokens"] += second.pop("completion_tokens")
        return dict(Counter(first) + second)

    def _fitting_requests(self, dev_posts: int) -> int:
        return min(dev_posts, self.calibration_posts) if self.calibrate else 0

    def _choose(self, posts: Sequence[Post]) -> list[Reply]:
        return self._conclude(posts, self._generate(posts))

    def _conclude(self, posts: Sequence[Post], replies: Sequence[Reply]) -> list[Reply]:
        """Each label's probability after a post's own reasoning. A reply that failed is passed on."""
        task = self._task()
        asked = [
            task.follow_up(post, reply.text) for post, reply in zip(posts, replies, strict=True) if not reply.error
        ]
        answers = iter(self._model().choose_replies(asked, task.labels))
        return [reply if reply.error else next(answers) for reply in replies]
