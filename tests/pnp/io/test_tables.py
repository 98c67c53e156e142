import numpy as np
import pandas as pd
import pytest
from support import draw_uniform

import pnp
from pnp.io.arrays import ReadOptions, read_array

INPUT_OPTIONS = ReadOptions(is_measurement=True)
DIALECTS = [
    {},
    {"index": False},
    {"header": False},
    {"header": False, "index": False, "sep": " "},
    {"sep": ";", "decimal": ","},
    {"sep": ";", "decimal": ",", "index": False},
    {"sep": "\t", "decimal": ",", "index": False},
    {"decimal": ",", "index": False},
    {"quoting": 1, "lineterminator": "\r\n", "encoding": "utf-8-sig"},
]


@pytest.mark.parametrize("shape", [(12, 1), (12, 3), (12, 20)])
@pytest.mark.parametrize("dialect", DIALECTS, ids=str)
def test_pandas_csv_round_trip(tmp_path, shape, dialect):
    values = draw_uniform(*shape) - 0.3
    pd.DataFrame(values).to_csv(tmp_path / "y.csv", **dialect)
    np.testing.assert_allclose(read_array(tmp_path / "y.csv", INPUT_OPTIONS), values, rtol=1e-12)


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("Scan 4\nexposure,20\n\nwhen,note,volts,\n9:01,a,1.5,\n9:02,,-2,\n,,,\n", {}, [[1.5], [-2]]),
        ("1,5;2,5\n3;4\n", {}, [[1.5, 2.5], [3, 4]]),
        ("volts\n1,5\n2,25\n", {}, [[1.5], [2.25]]),
        ("1,5\n2,25\n", {"decimal": "comma"}, [[1.5], [2.25]]),
        ("1,5\n2,25\n", {"decimal": "point"}, [[1, 5], [2, 25]]),
        ("a;b\n1.234,5;2\n7;8,25\n", {}, [[1234.5, 2], [7, 8.25]]),
        ('"1,234.5",2\n3,4\n', {}, [[1234.5, 2], [3, 4]]),
        ("0\n7\n9\n", {"header": True}, [[7], [9]]),
        ("0\n7\n9\n", {"header": False}, [[0], [7], [9]]),
        ('y\n1\n""\nNaN\n4\n', {}, [[1], [np.nan], [np.nan], [4]]),
        ("y\nNaN\n2\n3\n", {}, [[np.nan], [2], [3]]),
        ("a,b,c\n1,2,3\n4,5,6\n", {"variable": "[c,a]"}, [[3, 1], [6, 4]]),
        ("B,G,R\n" + "3,2,1\n" * 4, {}, [[1, 2, 3]] * 4),
    ],
)
def test_unambiguous_table_is_parsed(tmp_path, text, options, expected):
    (tmp_path / "y.csv").write_text(text)
    np.testing.assert_array_equal(read_array(tmp_path / "y.csv", ReadOptions(**options, is_measurement=True)), expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,5\n7,25\n", "decimal=comma"),
        ("1,500\t2\n3\t4,250\n", "decimal=comma"),
        ("0\n7\n9\n", "header=true"),
        ("1\n2\nn/a\n4\n", "line 3"),
        ("y\nn/a\n2\n3\n", "line 2"),
        ("1\n#DIV/0!\n3\n", "line 2"),
        ("x,0.5,1\n1,2,3\n", "corrupt row"),
        ("1.5,2\n3\n4,5\n6,7.5\n", "line 2"),
        ("y\n", "no rows"),
    ],
)
def test_ambiguous_or_corrupt_table_is_rejected(tmp_path, text, message):
    (tmp_path / "y.csv").write_text(text)
    with pytest.raises(pnp.InputError, match=message):
        read_array(tmp_path / "y.csv", INPUT_OPTIONS)


@pytest.mark.parametrize("text", ["0,1,2\n1,4,1\n0,1,0\n", "0\n1\n2\n5\n", "0,1,2,3,4\n"])
def test_kernel_or_index_list_keeps_first_row(tmp_path, text):
    (tmp_path / "k.csv").write_text(text)
    np.testing.assert_array_equal(
        read_array(tmp_path / "k.csv"), np.loadtxt(tmp_path / "k.csv", delimiter=",", ndmin=2)
    )
