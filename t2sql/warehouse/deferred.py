"""Importing one module of a package without the rest of it. dbt's start-up is most of a cold answer."""

import sys
import threading
from collections.abc import Callable
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from typing import Any

_lock = threading.RLock()


def defer_package(name: str, **functions: str) -> None:
    """Puts off the package's `__init__` until a name that it defines is used.

    Nothing is left out, so other users of the package see no difference. Each of `functions` names
    the submodule that defines it, and can be imported from the package before it is loaded.
    """
    with _lock:
        spec = None if name in sys.modules else find_spec(name)
        if spec is None or spec.loader is None or name in sys.modules:
            return
        package, loader = module_from_spec(spec), spec.loader

        def load(attribute: str) -> Any:
            # `from package import submodule` asks for the attribute before it imports the submodule.
            is_submodule = PathFinder.find_spec(f"{name}.{attribute}", package.__path__)
            if is_submodule or (attribute.startswith("__") and attribute not in ("__all__", "__version__")):
                raise AttributeError(f"module {name!r} has no attribute {attribute!r}")
            with _lock:
                if attribute not in vars(package) and not loading:
                    loading.append(True)
                    loader.exec_module(package)
            if attribute not in vars(package):
                raise AttributeError(f"module {name!r} has no attribute {attribute!r}")
            return vars(package)[attribute]

        loading: list[bool] = []
        vars(package).update({key: _forward(f"{name}.{home}", key) for key, home in functions.items()})
        vars(package)["__getattr__"] = load
        parent, _, child = name.rpartition(".")
        sys.modules[name] = package
        setattr(sys.modules[parent], child, package)


def _forward(module: str, function: str) -> Callable[..., Any]:
    return lambda *args, **kwargs: getattr(import_module(module), function)(*args, **kwargs)
