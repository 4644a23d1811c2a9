from hypothesis import given
from hypothesis import strategies as st

from labelfuse.engine.annotations.replacement import apply_answers
from labelfuse.files.read import ReadOptions, read_file
from labelfuse.recency import latest
from labelfuse_models.kinds.stored import Answer


@given(st.lists(st.none() | st.integers(1, 4), min_size=1, max_size=6))
def test_a_file_and_the_service_keep_the_same_one_of_several_answers(tmp_path_factory, days):
    """Each answer has its place in the order of arrival as its label."""
    winner = latest(range(len(days)), days.__getitem__)
    posted = [Answer(place, annotated_at=day) for place, day in enumerate(days)]
    assert apply_answers(None, posted)[0].label == winner

    rows = (f"t,a,{n},{f'2026-01-0{day}' if day else ''}\n" for n, day in enumerate(days))
    file = tmp_path_factory.getbasetemp() / "repeats.csv"
    file.write_text("task,annotator,label,annotated_at\n" + "".join(rows))
    assert read_file(file, None, ReadOptions(), print).current.nonzero()[0].tolist() == [winner]
