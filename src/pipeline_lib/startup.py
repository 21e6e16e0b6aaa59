"""Start-up time of short processes."""

import sys


class _NoPandas:
    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("pandas is hidden by pipeline_lib.startup", name=name)


def hide_pandas() -> None:
    """For entry points alone.

    Arrow imports pandas, where installed, to ask whether an array is a Series: longer than a small job takes.
    """
    sys.meta_path.insert(0, _NoPandas)
