"""The parameters that several studies have."""

from healthposts.experiment.params.common import Params

__all__ = ["Params"]
