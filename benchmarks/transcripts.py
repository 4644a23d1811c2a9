"""Transcripts: the word error rate and time beside crowd-kit's ROVER, and the calibration error.

python -m benchmarks.transcripts DATA/transcripts
"""

import pandas as pd

from benchmarks.structured import Labels, run
from harness.structured import Crowd, plain_words


def rover(people: Crowd) -> Labels:
    from crowdkit.aggregation import ROVER

    frame = pd.DataFrame(people.annotations).rename(
        columns={"annotator": "worker", "label": "text"}
    )
    return dict(ROVER(plain_words, " ".join).fit_predict(frame))


def main() -> None:
    peers = {"crowd-kit's ROVER": rover}
    run(
        __doc__,
        "transcript",
        peers,
        lambda people, labels: f"{100 - 100 * people.score(labels):.2f}",
    )


if __name__ == "__main__":
    main()
