import warnings

import pytest


@pytest.fixture(scope="session")
def plain_sed_eval():
    """sed_eval's own results, fed whole recordings as its documentation shows."""
    with warnings.catch_warnings(action="ignore"):
        from sed_eval import sound_event

    def evaluate(reference, estimate, recordings, rule):
        classes = sorted({*reference["event_label"], *estimate["event_label"]})
        by_segment = sound_event.SegmentBasedMetrics(classes, time_resolution=rule.segment)
        by_event = sound_event.EventBasedMetrics(
            classes,
            t_collar=rule.collar,
            percentage_of_length=rule.offset_share,
            evaluate_offset=not rule.onset_only,
        )
        rows = [table.to_dict("records") for table in (reference, estimate)]
        for name in recordings:
            sides = [[row for row in side if row["filename"] == name] for side in rows]
            by_segment.evaluate(*sides)
            by_event.evaluate(*sides)
        return by_segment, by_event

    return evaluate
