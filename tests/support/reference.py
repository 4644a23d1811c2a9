"""The definitions, written as plain loops that share no code with the product."""

from collections import Counter, defaultdict

from labelfuse_models.core.counts import FIELDS


def recount(labels, gold):
    """From {(task, annotator): label} and {task: label} to {(annotator, class, field): count}."""
    by_task = defaultdict(dict)
    for (task, annotator), label in labels.items():
        by_task[task][annotator] = label
    counts = Counter()
    for task, answers in by_task.items():
        for annotator, label in answers.items():
            others = [answer for who, answer in answers.items() if who != annotator]
            counts[annotator, label, "given"] += 1
            counts[annotator, label, "on_gold"] += task in gold
            counts[annotator, label, "right_on_gold"] += gold.get(task) == label
            counts[annotator, label, "backed"] += label in others
            counts[annotator, label, "alone"] += bool(others) and label not in others
            counts[annotator, label, "pairs"] += len(others)
            counts[annotator, label, "agreeing_pairs"] += others.count(label)
            for other in set(others):
                counts[annotator, other, "given_by_others"] += 1
    return dict(+counts)


def nonzero_counts(counts, annotators, classes):
    """The product's counts in the shape that `recount` gives."""
    return {
        (annotators[a], classes[k], FIELDS[f]): int(counts.table[a, k, f])
        for a, k, f in zip(*counts.table.nonzero(), strict=True)
    }


def soft_labels(annotations, classes, *, calibrate):
    """{task: {class: p}} by Wu et al.'s formulas. Confidences are already in [0, 1]."""
    by_task, by_annotator = defaultdict(list), defaultdict(list)
    for one in annotations:
        by_task[one["task"]].append(one)
        by_annotator[one["annotator"]].append(one)
    k = len(classes)

    shared = defaultdict(list)
    for annotator, own in by_annotator.items():
        for one in own:
            others = {other["label"] for other in by_task[one["task"]] if other is not one}
            if others:
                shared[annotator].append((one["label"], others))

    def calibrated(annotator, label, c):
        when_others_did = [own == label for own, others in shared[annotator] if label in others]
        otherwise = [own == label for own, others in shared[annotator] if label not in others]
        if len(when_others_did) < 3 or len(otherwise) < 3:
            return c
        h, f = sum(when_others_did) / len(when_others_did), sum(otherwise) / len(otherwise)
        q = (c / k) / (c / k + (1 - c) * (k - 1) / k)
        return h * q / (h * q + f * (1 - q)) if h * q + f * (1 - q) else c

    labels = {}
    for task, given in by_task.items():
        total = dict.fromkeys(classes, 0.0)
        for one in given:
            second = one.get("second_choice") if one.get("second_choice") != one["label"] else None
            p = one.get("confidence", 0.7 if second else 1.0)
            p = calibrated(one["annotator"], one["label"], p) if calibrate else p
            total[one["label"]] += p
            rest = [second] if second else [name for name in classes if name != one["label"]]
            for name in rest:
                total[name] += (1 - p) / len(rest)
        labels[task] = {name: value / len(given) for name, value in total.items()}
    return labels
