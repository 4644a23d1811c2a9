"""From a labelling config to questions, and from a task's data to its metadata."""

import pytest

from labelfuse.features.connections.label_studio.describing import describe
from labelfuse.features.connections.label_studio.form import read_form
from labelfuse.features.connections.questions import plan
from tests.support.studio_project import ANIMALS, CUTE, view

SHOWN = '<Text name="t" value="$a"/><Text name="u" value="$b"/><Audio name="sound" value="$c"/>'
TWO = '<Choice value="x"/><Choice value="Long" alias="y"/>'
NESTED = '<Choice value="pet"><Choice value="cat"/></Choice><Choice value="wild"/>'


def planned(*parts):
    return plan(read_form(view(*parts)).controls)


def control(tag, attributes="", inner="", to="t"):
    return f'{SHOWN}<{tag} name="q" toName="{to}" {attributes}>{inner}</{tag}>'


@pytest.mark.parametrize(
    ("config", "kind", "asking"),
    [
        (control("Choices", "", f"<View>{TWO}</View>"), "class", ["x", "y"]),
        (control("Choices", 'choice="multiple"', TWO), "tags", ["x", "y"]),
        (control("Choices", "", '<Choice value="spam"/>'), "tags", ["spam"]),
        (control("Taxonomy", "", NESTED), "tags", ["pet", "pet > cat", "wild"]),
        (
            control("Taxonomy", 'maxUsages="1" leafsOnly="true"', NESTED),
            "class",
            ["pet > cat", "wild"],
        ),
        (control("Rating"), "rating", (1, 5)),
        (control("Number", 'min="-1" max="2.5"'), "rating", (-1, 2.5)),
        (control("Pairwise", to="t,u"), "comparison", []),
    ],
)
def test_a_control_gets_the_kind_that_suits_it(config, kind, asking):
    (question,) = planned(config)[0].values()
    assert (question.kind, question.scale or question.classes) == (kind, asking)


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        (control("Choices", 'perRegion="true"', TWO), "for each region"),
        (control("Choices", 'value="$options"'), "not in the labelling config"),
        (control("Labels", "", '<Label value="x"/>', to="sound"), "not those of a plain text"),
        (control("PolygonLabels", "", '<Label value="x"/>'), "'polygonlabels'"),
        (control("Number", 'min="3" max="1"'), "scale: must be the lowest"),
        (control("Choices", "", "".join(f'<Choice value="{n}"/>' for n in range(501))), "limit"),
    ],
    ids=lambda one: one[:20],
)
def test_a_control_that_cannot_be_aggregated_is_explained(config, cause):
    questions, left_out = planned(config)
    assert (questions, cause in left_out["q"]) == ({}, True)


def test_a_confidence_and_a_remark_are_no_questions():
    sure = '<Rating name="confidence" toName="shown" maxRating="10"/>'
    form = read_form(view(ANIMALS, sure, '<TextArea name="comment" toName="shown"/>'))
    assert ([one.name for one in form.controls], form.confidence_scale) == (["animal"], (1, 10))


@pytest.mark.parametrize(
    ("parts", "optional"),
    [
        ((ANIMALS, CUTE), []),
        ((ANIMALS, f'<View visibleWhen="choice-selected">{CUTE}</View>'), ["cute"]),
        ((ANIMALS, CUTE.replace("/>", ' required="true"/>')), ["animal"]),
    ],
)
def test_what_the_form_lets_people_leave_out_is_optional(parts, optional):
    assert [name for name, one in planned(*parts)[0].items() if one.optional] == optional


def test_media_are_kept_when_the_data_is_too_long_for_metadata():
    data = {"a": "text", "b": "b" * 3_950, "c": "s3://in/x", "batch": 7, "labelfuse_status": "done"}
    text, metadata = describe(5, data, read_form(view(SHOWN)), "https://studio.example")
    link = "https://studio.example/tasks/5/resolve/?fileuri=czM6Ly9pbi94"
    assert (text, metadata) == ("text", {"c_audio": link, "batch": 7})
