"""The request budget. It is counted per model over the whole process, however often the model is opened."""

import threading
from collections import Counter

from healthposts.llm.spec import ModelSpec
from healthposts.llm.types import LlmError

_spent: Counter[tuple[str | None, str]] = Counter()
_counting = threading.Lock()


def spend_request(spec: ModelSpec) -> None:
    model, budget = (spec.address, spec.model_id), spec.request_budget
    with _counting:
        if budget is not None and _spent[model] >= budget:
            raise LlmError(
                f"{spec.model} has used its budget of {budget:,} requests. To go on, run again with a higher one: "
                f'{{model: "{spec.model}", max_requests: {max(10 * budget, 100)}}}. Cached replies are not sent again.'
            )
        _spent[model] += 1
