"""Starts throttlewatch's hook. Python imports this module at start-up if it is on PYTHONPATH.

Every Python that the program starts runs this file, so it must be valid in any version.
"""

import os
import sys


def _install_hook():
    # type: () -> None
    # This folder belongs to a package, which would leave compiled files behind when it is removed.
    was_set, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        import throttlewatch_hook

        throttlewatch_hook.install()
    except Exception:  # The program must start whatever is wrong with the hook.
        pass
    finally:
        sys.dont_write_bytecode = was_set


def _run_hidden_sitecustomize():
    # type: () -> None
    """Takes this folder off sys.path, and imports the sitecustomize that it was hiding."""
    here = os.path.dirname(os.path.realpath(__file__))
    sys.path[:] = [folder for folder in sys.path if os.path.realpath(folder) != here]
    this_module = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if getattr(error, "name", __name__) != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this_module)


_install_hook()
_run_hidden_sitecustomize()
