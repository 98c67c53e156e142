import numpy as np
import pytest
import torch
from support import draw_uniform, to_batch

from pnp.io.arrays import read_array
from pnp.io.images import read_image
from priors.ride.inference import compute_posterior_entropy
from priors.ride.model import Ride, extract_causal_contexts

REFERENCE_VALUES = [  # mean log p, norm of the gradient, the gradient at [10, 20], mean entropy
    (2.523344, 3946.4049, -52.2536, 2.939406),
    (2.207893, 3858.4601, 47.8067, 3.045525),
    (4.141208, 11940.4189, -667.3596, 2.290142),
]


@pytest.mark.slow
@pytest.mark.parametrize("index", range(3))
def test_paper_cell_matches_independent_implementation(data, index):
    if not (data / "ride_paper/reference_model.npz").exists():
        pytest.skip("needs the authors' parameters as ride_paper/reference_model.npz")
    arrays, model = np.load(data / "ride_paper/reference_model.npz"), Ride(cell="paper").double()
    names = {key: key.replace("layers.0.", "lstm_").removeprefix("mixture.") for key in model.state_dict()}
    model.load_state_dict({key: torch.tensor(arrays[name]) for key, name in names.items()})
    x = torch.tensor(read_array(data / "ride_paper/img_data.mat")[index : index + 1, :32, :40], requires_grad=True)
    log_joint = model(extract_causal_contexts(x)[:, 2:, 2:-2], x[:, 2:, 2:-2])
    log_p = log_joint.logsumexp((-2, -1))
    (gradient,) = torch.autograd.grad(log_p.sum(), x)
    actual = [log_p.mean(), gradient.norm(), gradient[0, 10, 20], compute_posterior_entropy(log_joint, "code").mean()]
    np.testing.assert_allclose([value.item() for value in actual], REFERENCE_VALUES[index], rtol=2e-6)


@pytest.mark.slow
def test_shipped_weights_beat_reference_likelihood(data, ride, rng):
    crops = (read_image(path).pixels[96:224, 96:224] for path in sorted((data / "bsd68").iterdir()))
    nats = [ride.log_likelihood((255 * x + rng.random(x.shape, np.float32)) / 256)[2:, 2:-2].mean() for x in crops]
    assert np.mean(nats) / np.log(2) > 3.55  # the authors' model has 3.443


@pytest.mark.slow
@pytest.mark.parametrize("pixel", [(0, 0), (0, 3), (2, 0), (2, 2), (2, 4)])
def test_conditional_density_integrates_to_one(ride, photo, pixel):
    values = float(photo[20:23, 20:25][pixel]) + 0.03 * torch.linspace(-5.5, 5.5, 1001).sinh()
    images = to_batch(photo[20:23, 20:25], torch.float32).repeat(len(values), 1, 1, 1)
    images[:, 0, *pixel] = values
    density = ride.prior.network.module.log_likelihood(images[:, 0])[:, *pixel].exp()
    assert torch.trapezoid(density, values).item() == pytest.approx(1, abs=2e-3)


@pytest.mark.parametrize("layers", [1, 2])
def test_likelihood_is_causal(layers):
    model = Ride(units=8, layers=layers).double()
    jacobian = torch.autograd.functional.jacobian(model.log_likelihood, to_batch(draw_uniform(4, 6))[0]).view(24, 24)
    assert not jacobian.triu(1).any() and jacobian[-1].all()
