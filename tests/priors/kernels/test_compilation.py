import importlib.util
import sys

import pytest

from priors.kernels import compilation

pytestmark = pytest.mark.slow


def test_editing_another_kernel_file_invalidates_cache(tmp_path, monkeypatch):
    (tmp_path / "package").mkdir()
    (tmp_path / "caller.py").write_text("def scale(x):\n    return FACTOR * x\n")
    spec = importlib.util.spec_from_file_location("caller", tmp_path / "caller.py")
    caller = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(caller)
    monkeypatch.setitem(sys.modules, "caller", caller)
    monkeypatch.setattr(compilation, "__file__", str(tmp_path / "package" / "compilation.py"))
    monkeypatch.setattr(compilation, "_hash_kernel_sources", compilation._hash_kernel_sources.__wrapped__)
    results = []
    for factor in (2, 2, 3):
        (tmp_path / "package" / "callee.py").write_text(f"FACTOR = {factor}\n")
        caller.FACTOR = factor
        kernel = compilation.compile_kernel(caller.scale)
        results.append((kernel(1), bool(kernel.stats.cache_hits)))
    assert results == [(2, False), (2, True), (3, False)]


def test_kernel_with_signature_compiles_without_cache_directory(monkeypatch):
    monkeypatch.setattr("numba.core.caching.CacheImpl._locator_classes", [])
    assert compilation.compile_kernel(lambda x: 2 * x, "i8(i8)")(21) == 42
