import csv
import io

import pytest

from labelfuse.files.read import ReadOptions, read_file
from tests.support.exports import as_bytes


@pytest.fixture
def aggregate(tmp_path, command):
    def run(content, *options):
        (tmp_path / "in.csv").write_bytes(as_bytes(content))
        return command("aggregate", "in.csv", *options)

    return run


@pytest.fixture
def results(aggregate):
    def run(content, *options):
        output = aggregate(content, *options)
        assert not isinstance(output, str), output
        return list(csv.DictReader(io.StringIO(output.out)))

    return run


class Read:
    """What a file holds, in a form that is easy to compare."""

    def __init__(self, path, gold, options):
        self.notes = []
        self.reading = reading = read_file(path, gold, options, self.notes.append)
        rows, self.account = reading.rows, reading.account

        def spelled(answer):
            label = reading.labels[answer]
            return "+".join(label) if isinstance(label, list) else label

        self._rows = {
            f"{rows.task[row]}:{rows.annotator[row]}": row for row in reading.current.nonzero()[0]
        }
        self.votes = {slot: spelled(rows.answer[row]) for slot, row in self._rows.items()}
        self.gold = {task: spelled(answer) for task, answer in reading.gold.items()}
        self.dropped = {reason: one.rows for reason, one in self.account.dropped.items()}

    def given(self, field):
        values = getattr(self.reading.rows, field)
        if field == "second_choice":
            seconds = {slot: values[row] for slot, row in self._rows.items() if values[row] >= 0}
            return {slot: self.reading.labels[one] for slot, one in seconds.items()}
        return {slot: values[row] for slot, row in self._rows.items() if values[row] == values[row]}


@pytest.fixture
def read(tmp_path):
    def run(content, gold=None, **options):
        (path := tmp_path / "file").write_bytes(as_bytes(content))
        if gold is not None:
            (tmp_path / "gold").write_bytes(as_bytes(gold))
        return Read(path, gold and tmp_path / "gold", ReadOptions(**options))

    return run
