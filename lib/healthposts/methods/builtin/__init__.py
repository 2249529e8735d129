"""The built-in model: it finds reactions and their drugs with no training data, key or set-up."""

from healthposts.methods.builtin.events import Event
from healthposts.methods.builtin.finder import ReactionFinder, builtin_model

__all__ = ["Event", "ReactionFinder", "builtin_model"]
