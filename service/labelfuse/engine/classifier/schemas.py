"""Requests and replies of the prediction route."""

from typing import Annotated, NotRequired

from pydantic import BaseModel
from typing_extensions import TypedDict

from labelfuse.limits import MAX_TEXTS_PER_PREDICTION
from labelfuse.runtime.web.fields import Body, LabelValue, Text, at_most


class Prediction(TypedDict):
    label: LabelValue
    low: NotRequired[float]
    high: NotRequired[float]
    confidence: float
    probabilities: dict[str, float]


class Texts(Body):
    texts: Annotated[list[Text], at_most(MAX_TEXTS_PER_PREDICTION)]


class Predicted(BaseModel):
    predictions: list[Prediction]
    model_version: int
