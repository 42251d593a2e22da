"""The errors that a user can cause. Each message names the thing, the fault and the way out."""

import importlib
from types import ModuleType


class UtterkinError(Exception):
    """Base of every error that is reported without a traceback."""


class UsageError(UtterkinError, ValueError):
    """An option, argument or recipe is wrong."""


class DataError(UtterkinError, ValueError):
    """A corpus cannot be read, or cannot do what was asked of it."""


class RecordingError(DataError):
    """One recording cannot be used. The message is the reason alone, without its name."""


class SilenceError(RecordingError):
    """A recording is readable and holds no sound."""


class ModelFileError(UtterkinError):
    """A saved model or index is damaged, foreign or too new."""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or give the command that installs it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise UtterkinError(
            f"{module} is needed for this and cannot be imported ({error}). "
            f'In the folder that utterkin came in, run: pip install ".[{extra}]"'
        ) from error
