"""Study 1's methods, built from its parameters."""

from healthposts.experiment import Dataset
from healthposts.experiment.design import Methods
from healthposts.experiment.setup import training
from healthposts.methods import EncoderClassifier, GuidedDetector, PromptedClassifier, ReasoningClassifier, TunedLlm
from healthposts.studies.adr_detection.params import AdrDetection
from healthposts.studies.adr_detection.splits import grouped, is_small
from healthposts.torch_support.hub import needs_own_code


def encoders(params: AdrDetection) -> list[EncoderClassifier]:
    return [EncoderClassifier(model=name, **training(params)) for name in params.encoders]


def encoders_with_larger(params: AdrDetection, dataset: Dataset) -> Methods:
    if not (params.larger_encoder and is_small(params, grouped(params, dataset))):
        return encoders(params)
    larger = EncoderClassifier(model=params.larger_encoder.model, **training(params, params.larger_encoder))
    return {"encoder": encoders(params), f"encoder@{larger.pretrained}": larger}


def guided(params: AdrDetection) -> list[GuidedDetector]:
    return [GuidedDetector(model=name, **training(params, params.pooled_schedule)) for name in params.encoders[:1]]


def students(params: AdrDetection, *, reasoning: bool = True, one_instruction: bool = False) -> list[TunedLlm]:
    """An LLM to fine-tune for each backbone that can be loaded."""
    return [
        TunedLlm(
            backbone=name,
            instructions=tuple(params.instructions[:1] if one_instruction else params.instructions),
            reasoning=reasoning,
            precision=params.tuning_precision,
            rank=params.lora_rank,
            alpha=2 * params.lora_rank,
            dropout=params.lora_dropout,
            temperature=params.tuning_temperature,
            epochs=params.tuning_epochs,
            learning_rate=params.tuning_rate,
            batch_size=params.tuning_batch_size,
            max_tokens=params.max_tokens,
            seed=params.seed,
        )
        for name in params.backbones
        if not needs_own_code(name)
    ]


def prompts(params: AdrDetection, shots: int, *, reasoning: bool = False) -> list[PromptedClassifier]:
    kind, longest = (ReasoningClassifier, params.max_new_tokens) if reasoning else (PromptedClassifier, None)
    settings = params.model_dump(include={"seed", "calibration_posts"}) | {"template": params.prompt_template}
    return [kind(llm=llm, shots=shots, max_new_tokens=longest, **settings) for llm in params.llms]


def other_counts(params: AdrDetection) -> list[int]:
    """The numbers of clusters that the paper's own is compared with."""
    return sorted(set(params.cluster_counts) - {params.shots})


def with_clusters(params: AdrDetection, *counts: int) -> dict[str, list[PromptedClassifier]]:
    return {f"clusters@{count}": prompts(params, count, reasoning=True) for count in counts}
