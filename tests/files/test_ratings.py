"""`aggregate --kind rating`."""

import csv
import json

import numpy as np
import pytest

from tests.support.exports import annotation, as_csv, result, task

HEADER = "task,annotator,label\n"
RATING = ("--kind", "rating")
MEAN = (*RATING, "--method", "mean")


def labels(rows):
    return {row["task"]: float(row["label"]) for row in rows}


def test_an_estimate_comes_with_an_interval_and_gold_is_exact(results, tmp_path):
    (tmp_path / "gold.csv").write_text('task,label\nu,"4,5"\n')
    file = HEADER + "t,a,2\nt,b,3\nu,a,5\nu,b,4\n"
    first, second = results(file, *RATING, "--scale", 1, 5, "--gold", "gold.csv")
    assert 1 <= float(first["low"]) < float(first["label"]) < float(first["high"]) <= 5
    assert second == {"task": "u", "label": "4.5", "low": "4.5", "high": "4.5"}


def test_the_scale_that_was_inferred_is_told(aggregate):
    assert "scale to be -1 to 4" in aggregate(HEADER + "t,a,-0.5\nt,b,3.2\n", *RATING).err


@pytest.mark.parametrize(
    ("cells", "scale", "mean"),
    [
        (["2,5", "3"], (), 2.75),
        (["2,125", "3,5"], (), 2.8125),
        (["2,125", "3,125"], (1, 5), 2.625),
        (["1,000", "10,000"], (), 5500),
        (["1.000,5", "2.000"], (), 1500.25),
        (["1 - poor", "4 stars", "4/5", "NA"], (), 3),
        (["−2", "+4", "1e0"], (), 1),
    ],
)
def test_numbers_as_people_write_them(results, cells, scale, mean):
    file = as_csv(
        [["item", "rater", "score"], *(["t", n, one] for n, one in enumerate(cells))], ";"
    )
    assert labels(results(file, *MEAN, *(("--scale", *scale) if scale else ()))) == {"t": mean}


def test_there_may_be_more_ratings_than_a_project_has_classes(results):
    file = HEADER + "".join(f"t,{n},{n / 8}\n" for n in range(801))
    assert labels(results(file, *MEAN)) == {"t": 50}


@pytest.mark.parametrize("control", ["rating", "number"])
def test_label_studios_controls(results, control):
    given = [(1, 5, 2), (2, 6, 5)]
    annotations = [
        annotation(n, 1, who, "wren", 1, result("stars", value, kind=control))
        for n, who, value in given
    ]
    flat = [
        {
            "id": 1,
            "annotation_id": n,
            "annotator": who,
            "bird": f"b{n}",
            "stars": [{control: value}],
        }
        for n, who, value in given
    ]
    rows = [(one | {"stars": json.dumps(one["stars"])}).values() for one in flat]
    for file in ([task(1, *annotations)], flat, as_csv([list(flat[0]), *rows])):
        assert labels(results(file, *MEAN)) == {"1": 3.5}


def test_label_studios_choices_are_the_rating_and_its_stars_only_the_confidence(read):
    said = result("quality", "4 - good"), result("confidence", 2, kind="rating")
    flat = {"id": 1, "annotation_id": 1, "annotator": 5, "quality": "4 - good"}
    for file in (
        [task(1, annotation(1, 1, 5, "", 1, *said))],
        [flat | {"confidence": [{"rating": 2}]}],
    ):
        found = read(file, kind="rating", scale=(1, 5))
        assert (found.votes, found.given("confidence")) == ({"1:5": 4}, {"1:5": 2})


@pytest.mark.parametrize(
    ("file", "options", "message"),
    [
        (
            HEADER + "t,a,3\nt,b,7\n",
            "--scale 1 5",
            "line 3: the answer 7 is off the scale of 1 to 5",
        ),
        (HEADER + "t,a,3\nt,b,good\n", "", "line 3: the rating 'good' is not a number"),
        (HEADER + "t,a,3\nt,b,1-2\n", "", "line 3: the rating '1-2' is not a number"),
        (HEADER + "t,a,3\n", "", "give it, as in --scale 1 5"),
        (HEADER + "t,a,3\n", "--method majority", "only 'auto', 'mean'"),
        (HEADER + "t,a,3\n", "--multi-label", "cannot go with --kind rating"),
    ],
)
def test_bad_input_names_its_cause(aggregate, file, options, message):
    assert message in aggregate(file, *RATING, *options.split())


def test_it_beats_the_mean_on_film_reviews(results, public_data):
    folder = public_data / "ratings" / "movie-reviews"
    truth = labels(csv.DictReader((folder / "gold.csv").read_text().splitlines()))

    def error(*options):
        found = labels(results((folder / "annotations.csv").read_bytes(), *options))
        return np.sqrt(np.mean([(found[one] - truth[one]) ** 2 for one in truth]))

    assert error(*RATING) < 0.9 * error(*MEAN)


@pytest.mark.parametrize(
    ("cells", "options", "cause"),
    [
        (("4/10", "4/5"), (), "out of 5, and the scale ends at 10"),
        (("4/10", "3/10"), ("--scale", 1, 5), "out of 10, and the scale ends at 5"),
        (("80%", "4/5"), (), "out of 5"),
        (("4/5", "8"), (), "out of 5, and one is 8"),
        (("3", "4-May"), (), "is a date"),
        (("3-Mai", "4-Mai"), (), "do not read as numbers on one scale"),
        (("4 h", "4 min"), (), "do not read as numbers on one scale"),
    ],
)
def test_what_follows_a_number_must_not_make_it_another(aggregate, cells, options, cause):
    file = HEADER + "".join(f"t,{who},{cell}\n" for who, cell in zip("ab", cells, strict=True))
    assert cause in aggregate(file, *RATING, *options)


def test_a_rating_out_of_ten_shows_where_the_scale_ends(aggregate):
    assert "scale to be 3 to 10" in aggregate(HEADER + "t,a,3/10\nt,b,4/10\n", *RATING).err
