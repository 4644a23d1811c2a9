"""Carries what is known of annotators from each question of a project to the others."""

from labelfuse.engine.annotators import store
from labelfuse.engine.progress import totals as progress
from labelfuse.projects import store as projects
from labelfuse.runtime import locks
from labelfuse.runtime.database import Database
from labelfuse_models.workforce.other_questions import Matches, trust

_ALL = 2**31 - 1


def renew_trust(database: Database, project_id: int) -> None:
    with database.read() as connection:
        questions = projects.questions_of(connection, projects.by_id(connection, project_id))
    if len(questions) < 2:
        return
    with database.write() as connection:
        for one in questions:  # or an erasure could be undone
            locks.share(connection, locks.Lock.REMOVAL, one.id)
        counts = [
            {
                it.annotator: Matches.of(it._asdict(), one.question_kind.full_credit)
                for it in store.totals_page(connection, one.id, only=None, after="", limit=_ALL)
            }
            for one in questions
        ]
        for one, weights in zip(questions, trust(counts), strict=True):
            if (
                weights != projects.by_id(connection, one.id).trust
                and not progress.read(connection, one.id).is_proved
            ):
                projects.change(connection, one.id, trust=weights)
