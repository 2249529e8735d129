"""Study 5: an LLM as classifier, annotator, filter and augmenter, after Guo et al."""
