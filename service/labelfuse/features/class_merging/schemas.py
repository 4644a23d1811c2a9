"""The request to merge classes, and its reply."""

from pydantic import Field

from labelfuse.projects.schemas import Classes, QuestionView
from labelfuse.runtime.web.fields import Body, Name


class ClassMerge(Body):
    classes: Classes = Field(min_length=1, description="With one class, it is renamed.")
    into: Name = Field(description="A new name, or a class that the project has.")


class MergedProject(QuestionView):
    jobs: list[str] = Field(description="The jobs that fit the live models again.")
