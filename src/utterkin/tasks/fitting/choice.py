"""Fitting the views of a recipe, and choosing the way to its machine."""

from utterkin.foundations.progress import track
from utterkin.learners.base import Direct, Ridge, Svm
from utterkin.tasks.fitting.by_class import fit_direct, fit_per_class
from utterkin.tasks.fitting.exact import solve
from utterkin.tasks.fitting.linear_time import fit_linear_time
from utterkin.tasks.fitting.result import Fit
from utterkin.tasks.fitting.weighing import weigh
from utterkin.tasks.fitting.workspace import Workspace
from utterkin.tasks.recipe import Recipe


def fit(work: Workspace, recipe: Recipe, *, people: bool = False) -> Fit:
    """Everything that learns, on the workspace's rows alone. With `people`, classes are voices."""
    views = [
        work.fit(view, recipe.vocabulary)
        for view in track(recipe.views, "Fitting views", len(recipe.views))
    ]
    learner, ridge = recipe.learner, recipe.linear_time_learner(len(work.rows))
    work.turn_to(views, compact=isinstance(ridge or learner, Ridge))
    if ridge:
        weighed, found = weigh(work, views, recipe, ridge)
        return fit_linear_time(work, weighed, ridge, found, people)
    if isinstance(learner, Direct):
        return fit_direct(work, recipe, views[0])
    if recipe.uses_labels and isinstance(learner, Svm):
        return fit_per_class(work, recipe, learner, views[0])
    codes, penalty = {view.name: work.codes(view) for view in views}, None
    if isinstance(learner, Ridge):
        views, penalty = weigh(work, views, recipe, learner)
    kept = [codes[view.name] for view in views]
    return solve(
        views, kept, work.examples, learner, penalty, work.seed, people=people, units=work.units
    )
