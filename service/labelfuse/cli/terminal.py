"""Output for people. Users' text is printed as it is, never read as markup."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Plain columns that are never cut to the terminal's width, so ids can be copied or piped."""
    lines = [list(header), *([as_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip(), flush=True)


def as_cell(value: object) -> str:
    if value is None:
        return "-"
    if isinstance(value, list | dict):  # a label, as `gold set` takes it
        text = json.dumps(value, ensure_ascii=False)
        return text if text.isprintable() else json.dumps(value)
    text = f"{value:.3f}" if isinstance(value, float) else str(value)
    return text if text.isprintable() else repr(text)


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[float], None]]:
    """Yield a function that shows the fraction done, if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield lambda _fraction: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as progress:
        bar = progress.add_task(description, total=1)
        yield lambda fraction: progress.update(bar, completed=fraction)
