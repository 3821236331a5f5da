"""What `evaluate` and `shrink` do with a classifier."""

import os
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import click

from subword.errors import without_secrets

from .labelled import check_classifier_name, open_examples
from .output import notice, print_json, print_table, say
from .targets import check_targets

_SHOWN_LABELS = 20


def evaluate_classifier(
    model: str,
    sets: Sequence[str],
    as_json: bool,
    *,
    encoding: str = "utf-8",
    plot: str | None = None,
    field: str | None = None,
    **options: Any,
) -> None:
    from subword._util.plots import check_plot
    from subword.classify.classifier import Classifier

    if plot is not None:
        if len(sets) > 1:
            raise click.UsageError("--plot draws one SET; give a glob in quotes to join several.")
        check_plot(plot)
    corpora = [open_examples([name], field, options.get("label_field"), encoding) for name in sets]
    check_targets([plot], [model, *corpora])
    classifier = Classifier.load(model)
    scores = {
        without_secrets(name): classifier.evaluate(corpus, **options)
        for name, corpus in zip(sets, corpora, strict=True)
    }
    if plot is not None:
        next(iter(scores.values())).plot(plot)
    if as_json:
        print_json([_report(name, score) for name, score in scores.items()])
        return
    k = "all" if options.get("k") == -1 else options.get("k", 1)
    print_table(
        ["set", "texts", f"precision at {k}", f"recall at {k}", "calibration error"],
        (
            [name, each.examples, *_percent(each.precision, each.recall), each.calibration_error]
            for name, each in scores.items()
        ),
        align="lrrrr",
    )
    for name, score in scores.items():
        rows = [
            [label, each.examples, each.predicted, *_percent(each.precision, each.recall, each.f1)]
            for label, each in score.by_label.items()
            if each.examples or each.predicted
        ]
        say()
        print_table(
            ["label", "texts", "predicted", "precision", "recall", "F1"],
            rows[:_SHOWN_LABELS],
            title=name if len(scores) > 1 else None,
            align="lrrrrr",
        )
        if len(rows) > _SHOWN_LABELS:
            say(f"... and {len(rows) - _SHOWN_LABELS:,} rarer labels, which --json lists.")
        if unseen := score.unseen_labels:
            notice(
                f"Labels that the classifier does not have count as missed: {len(unseen):,} in "
                f"{name}, such as {unseen[0]!r}."
            )
    if plot is not None:
        say(f"Wrote {plot}")


def shrink_classifier(
    model: str,
    output: str,
    sets: Sequence[str],
    as_json: bool,
    *,
    encoding: str = "utf-8",
    megabytes: float | None = None,
    field: str | None = None,
    **reading: Any,
) -> None:
    from subword.classify.classifier import Classifier

    check_classifier_name(output)
    corpora = [open_examples([name], field, reading.get("label_field"), encoding) for name in sets]
    check_targets([output], [model, *corpora])
    whole = Classifier.load(model)
    small = whole.quantize() if megabytes is None else whole.quantize(megabytes=megabytes)
    before, after = [], []
    for name, corpus in zip(map(without_secrets, sets), corpora, strict=True):
        if not corpus.is_rereadable:
            raise click.UsageError("--evaluate reads its SET twice; give a file, not a pipe.")
        before.append(_report(name, whole.evaluate(corpus, **reading)))
        after.append(_report(name, small.evaluate(corpus, **reading)))
    small.save(output, overwrite=True)  # `check_targets` has allowed it.
    sizes = os.path.getsize(model), os.path.getsize(output)
    if as_json:
        print_json(
            {
                "before": {"bytes": sizes[0], "scores": before},
                "after": {"bytes": sizes[1], "scores": after},
            }
        )
        return
    rows = [["MB", *(f"{size / 1e6:,.1f}" for size in sizes)]]
    for old, new in zip(before, after, strict=True):
        rows.append([old["set"], *_percent(old["precision"], new["precision"])])
    print_table(["", "before", "after"], rows, align="lrr")
    say(f"Wrote {output}")


def _report(name: str, score: Any) -> dict[str, Any]:
    return {"set": name, "kind": "classification", **asdict(score)}


def _percent(*shares: float | None) -> list[Any]:
    return [None if share is None else f"{100 * share:.1f}" for share in shares]
