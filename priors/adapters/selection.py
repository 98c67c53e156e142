"""Select the adapters that a prior needs for a problem."""

from priors.adapters.analysis import AnalysisAdapter
from priors.adapters.base import PriorAdapter
from priors.adapters.channels import ChannelGroupAdapter
from priors.adapters.complex import ComplexAdapter
from priors.adapters.opponent import OpponentAdapter
from priors.adapters.padding import PaddingAdapter
from priors.adapters.replication import ReplicationAdapter
from priors.adapters.slices import SliceAdapter
from priors.adapters.value_range import ValueRangeAdapter
from priors.base import AnalysisPrior, Prior
from priors.errors import InputError, format_qualified_name


def adapt_prior(prior: Prior, spatial_dims: int, channels: int, is_complex: bool = False) -> Prior:
    """Return `prior`, wrapped in the adapters that its `spec` requires, or `prior` itself if it requires none.

    Args:
        prior: the prior to adapt.
        spatial_dims: the number of spatial axes of the image.
        channels: the number of real channels. A complex image has two per complex channel, real parts first.
        is_complex: whether the channels are real and imaginary parts.
    """
    spec = prior.spec
    if spec.spatial_dims is not None and spatial_dims not in spec.spatial_dims:
        slice_dims = _select_slice_dims(prior, spec.spatial_dims, spatial_dims)
        inner = adapt_prior(prior, slice_dims, channels, is_complex)
        return _expose_form(SliceAdapter(inner, spatial_dims, slice_dims))
    if spec.channels is not None and channels not in spec.channels:
        return _expose_form(_adapt_channels(prior, spec.channels, spatial_dims, channels, is_complex))
    if spec.size_multiple != 1:
        prior = _expose_form(PaddingAdapter(prior))
    if tuple(spec.value_range) != (0, 1):
        prior = _expose_form(ValueRangeAdapter(prior))
    return prior


def _select_slice_dims(prior: Prior, supported: tuple[int, ...], spatial_dims: int) -> int:
    if min(supported) > spatial_dims:
        raise InputError(
            f"prior {format_qualified_name(type(prior))} supports spatial_dims={supported}, but the image has "
            f"{spatial_dims}; use an N-dimensional prior: l2, tv, lp or wavelet"
        )
    return max(dims for dims in supported if dims < spatial_dims)


def _adapt_channels(
    prior: Prior, supported: tuple[int, ...], spatial_dims: int, channels: int, is_complex: bool
) -> PriorAdapter:
    if is_complex:
        return ComplexAdapter(adapt_prior(prior, spatial_dims, channels // 2), channels)
    if channels == 1:
        return ReplicationAdapter(adapt_prior(prior, spatial_dims, min(supported)), min(supported))
    grayscale_prior = adapt_prior(prior, spatial_dims, 1)
    if channels == 3:
        return OpponentAdapter(grayscale_prior)
    return ChannelGroupAdapter(grayscale_prior, channels)


def _expose_form(adapter: PriorAdapter) -> Prior:
    """Return `adapter`, with `form` and `weight` if its inner prior has them."""
    return AnalysisAdapter(adapter, adapter.prior) if isinstance(adapter.prior, AnalysisPrior) else adapter
