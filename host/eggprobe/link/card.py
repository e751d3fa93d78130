"""What a report needs to know of a model. It is flashed with the model and logged, so a trial needs no model file."""

import json
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from eggprobe.prevalence import Accuracy, Rate

if TYPE_CHECKING:
    from eggprobe.modelling.model import Model
    from eggprobe.modelling.operating_point import OperatingPoint

LONGEST = 2500  # bytes, escaped as a log's note holds it


@dataclass(frozen=True)
class Card:
    accuracy: dict[str, Accuracy]  # in finding a class, among the eggs that get a verdict
    declined: float
    validated_by: str | None  # "trained", "transferred" or "evaluated"
    log_mean: list[float]  # of the training data, by the model's laser
    log_sd: list[float]
    caveats: list[str]

    @classmethod
    def of(cls, model: "Model", positive: str | None, point: "OperatingPoint | None" = None) -> Self:
        """`point` is the operating point that the model has been moved to, if any."""
        wanted = [positive] if positive else model.classes if len(model.classes) == 2 else []
        found = {name: _accuracy(model, name, point) for name in wanted}
        return cls(
            accuracy={name: accuracy for name, accuracy in found.items() if accuracy},
            declined=round(model.declined, 4),
            validated_by=model.validation.how if model.validation else None,
            log_mean=np.round(model.data.log_mean, 4).tolist(),
            log_sd=np.round(model.data.log_sd, 4).tolist(),
            caveats=model.caveats,
        )

    def to_text(self) -> str:
        """Text, since a board's single precision would round numbers. What does not fit is the last caveats."""
        card, kept = self, len(self.caveats)
        while len(json.dumps(text := json.dumps(asdict(card), separators=(",", ":")))) > LONGEST and kept:
            kept -= 1
            card = replace(self, caveats=[*self.caveats[:kept], "The model file has further caveats."])
        return text

    @classmethod
    def from_text(cls, text: str) -> Self:
        stored = json.loads(text)
        accuracy = {name: Accuracy(*(Rate(*rate) for rate in rates)) for name, rates in stored["accuracy"].items()}
        return cls(**stored | {"accuracy": accuracy})


def _accuracy(model: "Model", positive: str, point: "OperatingPoint | None") -> Accuracy | None:
    confusion, index = np.array(model.scores.confusion), model.class_index(positive)
    own = np.arange(len(model.classes)) == index
    rates = []
    for rows, moved in zip((own, ~own), point or (None, None), strict=True):
        answered = confusion[rows, :-1].sum()
        if not answered:
            return None
        scored = [model.scores.rates[name] for name in np.array(model.classes)[rows] if name in model.scores.rates]
        value = moved or confusion[rows, :-1][:, rows].sum() / answered
        eggs = sum(rate.effective_n for rate in scored) * answered / confusion[rows].sum()
        if model.validation and model.validation.doubt:
            doubt = np.array(model.validation.doubt)[rows].max()
            eggs = 1 / (1 / eggs + doubt**2 / Rate(value, eggs).moments()[1] / (eggs + 2))
        rates.append(Rate(*(round(float(x), 5) for x in (value, eggs, max(rate.correlation for rate in scored)))))
    return Accuracy(*rates)
