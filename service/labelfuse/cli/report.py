"""`labelfuse report`: on the annotators of a file, or of a live project."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from labelfuse.cli import options
from labelfuse.cli.file_options import reads_files
from labelfuse.cli.remote import connect
from labelfuse.cli.terminal import as_cell, note, print_table, progress_bar
from labelfuse.errors import LabelfuseError
from labelfuse.files.options import ReadOptions

Record = Mapping[str, Any]

_DOUBTED_SHOWN = _PAIRS_SHOWN = 10


@reads_files
def report(
    file: Annotated[Path | None, typer.Argument(help=options.FILE_HELP)] = None,
    gold: options.Gold = None,
    project: Annotated[str | None, typer.Option(help="Report on a live project instead.")] = None,
    annotator: Annotated[str | None, typer.Option(help="Show all there is on this one.")] = None,
    as_json: options.AsJson = False,
    seed: options.Seed = 0,
    url: options.Url = options.DEFAULT_URL,
    key: options.Key = None,
    **reading: Any,
) -> None:
    """Show each annotator's accuracy and flags, and how far the crowd agrees."""
    whole: Record
    annotators: Sequence[Record]
    if project is not None and file is None and gold is None:
        client = connect(url, key)
        whole = client.report(project)
        annotators = list(client.annotator_reports(project, annotator=annotator))
        if whole["stale"]:
            note(f"the project has changed since this report was made, at {whole['made_at']}")
    elif project is None and file is not None:
        made = _from_file(file, gold, ReadOptions(**reading), seed)
        whole = made["project"]
        annotators = [one for one in made["annotators"] if annotator in (None, one["annotator"])]
    else:
        raise LabelfuseError("give either a FILE or --project")
    if annotator is not None and not annotators:
        raise LabelfuseError(f"there is no annotator {annotator!r}")

    if as_json:
        print(json.dumps({"project": whole, "annotators": annotators}, indent=2))
    elif annotator is not None:
        _print_annotator(annotators[0])
    else:
        _print_annotators(annotators)
        _print_project(whole)


def _from_file(file: Path, gold: Path | None, how: ReadOptions, seed: int) -> Record:
    from labelfuse.files.labelling.datasets import dataset_of, kind_of, seconds_of
    from labelfuse.files.read import read_and_account
    from labelfuse_models.core.model import Training
    from labelfuse_models.reports.building import report as report_on

    read = read_and_account(file, gold, how, note)
    kind, dataset = kind_of(read), dataset_of(read)
    with progress_bar("training") as progress:
        predictor = kind.trained_on("auto", dataset, Training(seed=seed, progress=progress))
    return asdict(report_on(kind, dataset, predictor, seconds=seconds_of(read)))


def _share(value: float | None) -> str:
    return "-" if value is None else f"{value:.0%}"


def _accuracy(one: Record | None) -> str:
    if one is None:
        return "-"
    return "{:.0%} ({:.0%}-{:.0%}) of {}".format(one["value"], *one["interval"], one["answers"])


def _standing(one: Record) -> str:
    kinds = [flag["kind"].replace("_", " ") for flag in one["flags"]] or [one["standing"]]
    return ", ".join(kinds + ["excluded"] * one.get("excluded", False))


def _print_annotators(annotators: Sequence[Record]) -> None:
    traits = list(dict.fromkeys(name for one in annotators for name in one.get("traits", ())))
    rows = [
        [
            "{name} ({annotator})".format(**one) if one.get("name") else one["annotator"],
            one["annotations"],
            _accuracy(one["gold_accuracy"]),
            _accuracy(one["estimated_accuracy"]),
            _share(one["agreement"]),
            *map(one.get("traits", {}).get, traits),
            _standing(one),
        ]
        for one in annotators
    ]
    header = ["annotator", "answers", "on gold", "estimated", "agreement"]
    print_table([*header, *(name.replace("_", " ") for name in traits), "standing"], rows)
    flags = [(one["annotator"], flag) for one in annotators for flag in one["flags"]]
    print(
        "".join(f"\n{as_cell(name)}: {flag['reason']}" for name, flag in flags),
        end="\n" * bool(flags),
    )


def _print_project(whole: Record) -> None:
    alpha = (
        f"none, as {whole['why_no_alpha']}" if whole["alpha"] is None else f"{whole['alpha']:.3f}"
    )
    if (ordinal := whole.get("ordinal_alpha")) is not None:
        alpha += f" (interval), {ordinal:.3f} (ordinal)"
    print(f"\nKrippendorff's alpha: {alpha}. Raw agreement: {_share(whole['agreement'])}.")
    if chosen := whole["chosen_gold_tasks"]:
        print(f"Nobody is scored on the {chosen} gold tasks that were chosen.")
    print("".join(f"{caveat}\n" for caveat in whole["caveats"]), end="")
    _print_machines(whole)
    if rates := whole.get("rates"):
        print()
        rows = [
            [one["name"], *(f"{n:.3f}" for n in (one["value"], *one["interval"]))] for one in rates
        ]
        print_table(["rate", "estimate", "from", "to"], rows)
    if pairs := whole["confused_classes"]:
        print()
        rows = [[*one["classes"], _share(one["share"])] for one in pairs]
        print_table(["most confused", "with", "of all disagreement"], rows)
    if whole["gold_tasks"]:
        against, of = whole["contradicted_gold"], whole["gold_tasks"]
        print(f"\nThe crowd contradicts {against} of {of} gold labels.")
    if doubted := whole["doubted_gold"]:
        print()
        rows = [
            [one["task"], one["gold"], one["crowd"], f"{one['against']} of {one['annotations']}"]
            for one in doubted[:_DOUBTED_SHOWN]
        ]
        print_table(["gold in doubt", "gold says", "the crowd says", "votes"], rows)
        if len(doubted) > _DOUBTED_SHOWN:
            print(f"--json lists {len(doubted) - _DOUBTED_SHOWN} more")


def _print_machines(whole: Record) -> None:
    if machines := whole["machines"]:
        print()
        rows = [
            [
                one["annotator"],
                one["against_people"],
                _accuracy(one["gold_accuracy"]),
                _accuracy(one["people_gold_accuracy"]),
                _share(one["agreement_with_people"]),
                _share(one["agreement_among_people"]),
            ]
            for one in machines
        ]
        print_table(
            ["model", "than a person", "on gold", "a person", "agrees with people", "people agree"],
            rows,
        )
    if pairs := whole["echoes"]:
        print()
        rows = [
            [*one["annotators"], _share(one["agreement"]), f"{one['strength']:.2f}"]
            for one in pairs[:_PAIRS_SHOWN]
        ]
        print_table(["model", "echoes", "agreement", "strength"], rows)
        if len(pairs) > _PAIRS_SHOWN:
            print(f"--json lists {len(pairs) - _PAIRS_SHOWN} more")


def _print_annotator(one: Record) -> None:
    rows = [
        ["standing", _standing(one)],
        ["answers", one["annotations"]],
        ["on gold", _accuracy(one["gold_accuracy"])],
        ["estimated", _accuracy(one["estimated_accuracy"])],
        ["agreement", _share(one["agreement"])],
        ["median seconds", one["median_seconds"]],
    ]
    if stated := one["confidence"]:
        rows += [
            ["stated confidence", f"{_share(stated['stated'])}, which is {stated['verdict']}"],
            ["right when surer", _accuracy(stated["when_surer"])],
            ["right when less sure", _accuracy(stated["when_less_sure"])],
        ]
    rows += [[name.replace("_", " "), value] for name, value in one.get("traits", {}).items()]
    rows += [[flag["kind"].replace("_", " "), flag["reason"]] for flag in one["flags"]]
    print_table(["annotator", as_cell(one["annotator"])], rows)
    for title, table in (("gold", one["gold_confusion"]), ("gold or others", one["confusion"])):
        if labels := sorted({*table, *(label for row in table.values() for label in row)}):
            print()
            counts = [
                [truth, *(row.get(label, 0) for label in labels)] for truth, row in table.items()
            ]
            print_table([f"{title} \\ said", *map(as_cell, labels)], counts)
