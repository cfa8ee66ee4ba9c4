"""Python imports this as it starts. It loads the recorder, and then the `sitecustomize` that it hides."""

import os
import sys
from importlib import import_module, machinery

_HERE = os.path.dirname(os.path.abspath(__file__))
# prefixlint need not be installed here, and another version of it may be.
_RECORDER = "_prefixlint_recorder"


def _load_recorder():  # type: () -> None
    package = type(sys)(_RECORDER)
    package.__path__ = [os.path.join(os.path.dirname(_HERE), "recorder")]
    package.__spec__ = machinery.ModuleSpec(_RECORDER, None, is_package=True)
    sys.modules[_RECORDER] = package
    import_module(_RECORDER + ".hooks").install()


def _load_hidden():  # type: () -> None
    if machinery.PathFinder.find_spec(__name__):
        del sys.modules[__name__]
        import_module(__name__)


sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _HERE]
try:
    if _RECORDER not in sys.modules:
        _load_recorder()
except Exception as error:
    sys.stderr.write("prefixlint: cannot record " + sys.executable + ": " + repr(error) + "\n")
    if os.environ.get("PREFIXLINT_RECORD_OFFLINE"):
        # Python would print an exception and go on, with nothing to hold its requests back.
        os._exit(2)
_load_hidden()
