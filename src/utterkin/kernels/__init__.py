"""Encodings of a sequence as a fixed-length code, and comparisons of codes.

Importing a kernel here is what lets recipes and saved models name it.
"""

from utterkin.kernels.adapted import MeanInterval, Supervector
from utterkin.kernels.covariance import Covariance
from utterkin.kernels.fisher import Fisher
from utterkin.kernels.likelihood import Likelihood
from utterkin.kernels.matching import IntermediateMatching
from utterkin.kernels.mixture_pyramid import MixturePyramid
from utterkin.kernels.probabilistic import ProbabilisticSequence
from utterkin.kernels.segment_pyramid import SegmentPyramid
from utterkin.kernels.summaries import Functionals, Layers

__all__ = [
    "Covariance",
    "Fisher",
    "Functionals",
    "IntermediateMatching",
    "Layers",
    "Likelihood",
    "MeanInterval",
    "MixturePyramid",
    "ProbabilisticSequence",
    "SegmentPyramid",
    "Supervector",
]
