"""`auto`: one story of how a task's annotations come about, and a calibration on random gold.

1. A task has a true class, and one of three difficulties. Hard tasks are hard for everyone.
2. An annotator knows the class with a chance that is their skill, and otherwise follows a habit.
   Some mistakes tempt the whole crowd. That is the prior of their own confusion matrix, of which
   they have one for each difficulty (`confusion`).
3. An annotator may repeat a source that others repeat too, and may have stopped paying attention.
   Such an answer counts for less (`labelfuse_models.workforce`).
4. They tend to be surer, and to offer no second choice, when they are right (`stated`).

EM fits that story to the annotations (`consensus`), and `story` reads it backwards for one task.
People still share errors that no agreement shows, so its log odds are damped. Random gold then
corrects them in one regression, in which SuperLA's logits are evidence too (`calibration`).
"""
