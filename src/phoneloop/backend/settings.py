"""How the back end is trained."""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Ge, Gt, Interval

# A fusion averages out its members' noise, so it wants less regularization than one system does.
FUSED, ALONE = (0.1, 0.3), (0.1, 0.3, 1.0, 3.0)


@dataclass(frozen=True)
class Backend:
    classifier: Literal["ridge", "svm", "logistic"] = "ridge"
    """Linear, and one for each language against the rest, apart from the multinomial logistic."""
    regularization: tuple[Annotated[float, Gt(0)], ...] = ()
    """Ridge's alpha, or 1/C. Of several, the best inside the training folds is taken. By default
    0.1 and 0.3, and with one recognizer 1 and 3 too."""
    power: Annotated[float, Interval(gt=0, le=1)] = 0.5
    """Each order's relative frequencies are raised to this."""
    nuisance: Annotated[int, Ge(0)] = 0
    """Project out this many of the directions in which a language's own vectors differ most."""
    dialects: bool = False
    """Train each dialect as a class of its own. A language scores as its best dialect."""
    subspace: Annotated[int, Interval(ge=64, le=16384)] | None = None
    """The solution is exact up to this many training vectors. Beyond, neighbours are merged,
    except for an svm with no nuisance. By default 2,048 for n-grams, and 6,144 for others."""

    @property
    def penalties(self) -> tuple[float, ...]:
        return self.regularization or ALONE
