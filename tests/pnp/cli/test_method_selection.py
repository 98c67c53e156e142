from pathlib import Path

import pandas as pd
import pytest


@pytest.mark.slow
@pytest.mark.parametrize(
    ("methods", "labels"),
    [
        ("[l2,tuned/l2.yaml]", ["l2", "l2 (tuned)"]),
        ("[tuned/l2.yaml,p=2/l2.yaml,named.yaml]", ["l2 (tuned)", "l2 (p=2)", "Mine"]),
        ("[Ours (a, b)=tuned/l2.yaml,p=2=l2]", ["Ours (a, b)", "p=2"]),
        ("{It's ours: tuned/l2.yaml}", ["It's ours"]),
        ("[{name:A,base:l2},tuned/l2.yaml]", ["A", "l2"]),
    ],
)
def test_method_labels(cli, methods, labels):
    for path in map(Path, ("tuned/l2.yaml", "p=2/l2.yaml", "named.yaml")):
        path.parent.mkdir(exist_ok=True)
        path.write_text("base: l2\n" + "name: Mine\n" * (path.stem == "named"))
    cli("compare", "data.crop=20", "data.limit=1", "figure.formats=[]", "task=denoise", f"methods={methods}", "out=a")
    rows = pd.read_csv("a/results.csv")
    assert list(rows["method"]) == labels and rows["psnr"].nunique() == 1
