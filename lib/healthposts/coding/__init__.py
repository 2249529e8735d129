"""Coding: from a writer's own words to a vocabulary's terms, and from brands and slang to generic drug names."""

from healthposts.coding.coder import Coded, Coder, code_reactions, open_coder
from healthposts.coding.drugs import generic_name
from healthposts.coding.reactions import CodedReaction, Terminology

__all__ = ["Coded", "CodedReaction", "Coder", "Terminology", "code_reactions", "generic_name", "open_coder"]
