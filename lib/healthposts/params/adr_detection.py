"""The parameters of study 1. The defaults are the `demo` profile."""

from pydantic import Field, PositiveInt

from healthposts.data.splits import Split
from healthposts.experiment import Dataset, load_dataset
from healthposts.params.common import Names
from healthposts.params.prompting import LabelParams


class AdrDetection(LabelParams):
    notebook, tasks = "01_adr_detection", ("adr",)

    corpora: Names = Field(default=["sample_adr"], min_length=1)
    extra_training: Names = Field(default=[])
    """Files of labelled posts, such as a filled-in review file, to add to the training posts of every fold."""
    shots: PositiveInt = 5

    def split(self, dataset: Dataset) -> Split:
        files = [load_dataset(file, self.tasks) for file in self.extra_training]
        return super().split(dataset).with_training([post for file in files for post in file.posts])
