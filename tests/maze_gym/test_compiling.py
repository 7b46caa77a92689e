import os
import sys
from types import ModuleType

import pytest

from maze_gym._jit.compiling import compiled


def test_redefining_a_callee_or_a_constant_takes_effect_as_in_a_notebook():
    cell = {"__name__": "notebook"}
    exec("K = 2\ndef inner(x): return K * x\ndef outer(x): return inner(x) + 1", cell)
    assert compiled(cell["outer"])(10) == 21
    exec("K = 3", cell)
    assert compiled(cell["outer"])(10) == 31
    exec("def inner(x): return K - x", cell)
    assert compiled(cell["outer"])(10) == -6


def test_follows_calls_through_a_module_and_recursion():
    helpers = ModuleType("helpers")
    exec("def factorial(n): return 1 if n < 2 else n * factorial(n - 1)", vars(helpers))
    scope = {"__name__": "user", "helpers": helpers}
    exec("def outer(n): return helpers.factorial(n)", scope)
    assert compiled(scope["outer"], inline=True)(5) == 120
    exec("def factorial(n): return n", vars(helpers))
    assert compiled(scope["outer"], inline=True)(5) == 5


def test_works_where_no_cache_can_be_written(monkeypatch):
    from numba.core import caching

    monkeypatch.setattr(caching.CacheImpl, "_locator_classes", [])
    function = compiled(lambda x: x + sys.maxsize // 2**62)
    assert function(1) == 2
    assert function.stats.cache_path is None


def test_sees_through_a_ufunc_and_into_a_named_tuple():
    source = (
        "import collections, numba\n"
        "K = collections.namedtuple('K', {!r})(1, 2)\n"
        "@numba.vectorize\n"
        "def scaled(x): return x * K.low\n"
        "def outer(x): return scaled(x)"
    )
    for fields, expected in [("low top", 10), ("top low", 20)]:
        exec(source.format(fields), scope := {"__name__": "__main__"})
        assert compiled(scope["outer"])(10) == expected


@pytest.mark.slow
def test_a_cache_file_that_was_cut_off_is_compiled_again(tmp_path, python):
    script = "from maze_gym._jit.compiling import compiled; print(compiled(lambda x: x + 1)(1))"
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}
    assert python("-c", script, env=environment) == "2\n"
    for pattern in ("*.nbi", "*.nbc"):
        (file,) = tmp_path.rglob(pattern)
        file.write_bytes(file.read_bytes()[:-9])
        assert python("-c", script, env=environment) == "2\n"


def test_the_outermost_function_may_call_itself():
    def factorial(n):
        return 1 if n < 2 else n * factorial(n - 1)

    assert compiled(factorial)(5) == 120
