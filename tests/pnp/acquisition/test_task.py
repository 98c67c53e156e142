import numpy as np
import pytest
from support import draw_uniform


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("task=deblur", "task.kernel=FILE"),
        ("task.mask=p.npy", "add task=inpaint"),
        ("task=spc task.patterns=p.npy task.rate=0.3", "readings have a rate of 0.833"),
        ("task=spc task.patterns=p.npy task.order=cake", "task.order has no effect"),
        ("task=spc task.patterns=scrambled task.block=[2,2]", "task.block has no effect"),
        ("task=deblur task.kernel=p.npy task.size=5", "task.size has no effect"),
        ("task=inpaint task.mask=p.npy task.missing=0.5", "task.missing has no effect"),
        ("task=spc task.patterns=p.npy header=true", "header=True has no effect"),
    ],
)
def test_missing_or_unused_setting_is_rejected(cli, settings, message):
    np.save("y.npy", draw_uniform(40))
    np.save("p.npy", draw_uniform(40, 6, 8).round())
    assert message in cli.refused("restore", "input=y.npy", *settings.split())


def test_described_patterns_reject_shape(cli):
    cli("patterns", "task.shape=[4,4]", "array=true")
    np.save("y.npy", draw_uniform(10))
    arguments = ("input=y.npy", "task=spc", "task.patterns=patterns", "task.shape=[4,4]")
    assert "already describes its patterns; omit task.shape" in cli.refused("restore", *arguments)
