"""How much each answer counts, whatever the kind of question.

Annotators are neither independent nor constant. Some repeat a source that others repeat too, and
some stop paying attention. Both are found from answers that are sorted into classes, and both end
in one weight for each answer, which is all that the model of a kind has to know of them.
"""

from labelfuse_models.workforce.weights import Workforce

__all__ = ["Workforce"]
