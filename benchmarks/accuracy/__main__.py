"""Measure the default recipe's accuracy on six corpora, as Markdown."""

from benchmarks.accuracy import peers, recipes, robustness, voices
from benchmarks.sections import run

SECTIONS = {
    "default": recipes.default,
    "whisper-base": recipes.whisper_base,
    "whisper-small": recipes.whisper_small,
    "normalised": recipes.normalised,
    "views": recipes.views,
    "linear-time": recipes.linear_time,
    "conditions": robustness.conditions_table,
    "strangers": voices.strangers,
    "enrolment": voices.enrolment,
    "telephone": voices.papers_conditions,
    "opensmile": peers.compare_features,
    "resemblyzer": peers.resemblyzer,
}

if __name__ == "__main__":
    run("accuracy", __doc__, SECTIONS)
