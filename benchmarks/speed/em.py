"""One E-step and M-step from the same mixture, in single precision, on Emo-DB's frames."""

from collections.abc import Callable, Iterator

import numpy as np

from benchmarks.speed.measuring import Row, Setup, difference, quickest
from utterkin.foundations.arrays import Floats
from utterkin.foundations.places.placement import running_on
from utterkin.frames.cepstra import Cepstra
from utterkin.frames.features import Features
from utterkin.frames.sequences import Sequences
from utterkin.vocabularies.mixture import Mixture, fit_mixture, refine
from utterkin.vocabularies.sample import Sample

Step = Callable[[], Floats]  # gives the new means


def measure(setup: Setup) -> Iterator[Row]:
    statics = [Cepstra()(signal) for signal in setup.signals()]
    features = Features(("mfcc",), centre=("mfcc",))
    frames = features.of({"mfcc": Sequences.stack(statics)}, np.arange(len(statics))).frames
    np.random.default_rng(0).shuffle(frames)
    with running_on():
        sample = Sample.of(frames)
        start = fit_mixture(sample, setup.components, steps=2)
        ours, means = quickest(lambda: refine(start, sample, steps=1).means, setup.repeats(5))
    # We leave a component with next to no frames where it was, and the peers move it.
    used = start.weights * len(frames) > 10
    work = f"One EM step, {len(frames):,} frames, Q = {setup.components}"
    for peer, step in (("scikit-learn", _scikit_learn), ("torchgmm", _torchgmm)):
        theirs, expected = quickest(step(frames, start), setup.repeats(5))
        yield Row(work, peer, ours, theirs, difference(means[used], expected[used], 1e-3, "means"))


# Each peer's own step is called directly, which spares it the set-up that its `fit` adds.


def _scikit_learn(frames: Floats, start: Mixture) -> Step:
    from sklearn.mixture import GaussianMixture

    model = GaussianMixture(len(start.weights), covariance_type="diag")

    def step() -> Floats:
        model.weights_, model.means_, model.precisions_cholesky_ = (
            each.astype(np.float32) for each in (start.weights, start.means, start.variances**-0.5)
        )
        model._m_step(frames, model._e_step(frames)[1])
        return np.asarray(model.means_)

    return step


def _torchgmm(frames: Floats, start: Mixture) -> Step:
    import torch
    from torchgmm.bayes.gmm import GaussianMixtureModel, GaussianMixtureModelConfig
    from torchgmm.bayes.gmm.lightning_module import GaussianMixtureLightningModule

    model = GaussianMixtureModel(GaussianMixtureModelConfig(*start.means.shape, "diag"))
    module, batch = GaussianMixtureLightningModule(model), torch.from_numpy(frames)
    module.log = lambda *_, **__: None  # there is no trainer to log to

    def step() -> Floats:
        model.component_probs.copy_(torch.from_numpy(start.weights))
        model.means.copy_(torch.from_numpy(start.means))
        model.precisions_cholesky.copy_(torch.from_numpy(start.variances**-0.5))
        module.on_train_epoch_start()
        module.nonparametric_training_step(batch, 0)
        module.nonparametric_training_epoch_end()
        return np.array(model.means.numpy())

    return step
