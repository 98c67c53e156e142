"""Detection of task settings that other settings make ineffective. A job accepts only settings that it uses."""

from pnp.config.schema import Layer, Settings
from pnp.operators.blur_kernels import BLUR_KERNELS
from pnp.operators.single_pixel import PATTERN_NAMES
from pnp.tasks.image_domain import RECORDED_KERNELS
from pnp.tasks.scanners import MASK_NAMES
from priors.errors import InputError


def reject_unused_settings(
    task_name: str | None, user_settings: Layer, variants: list[Settings], is_real: bool = False
) -> None:
    """Raise InputError for a setting in `user_settings` that has no effect in any of `variants`.

    Args:
        task_name: the registered name of the task.
        user_settings: the settings that the user stated.
        variants: the complete settings of each variant of the task.
        is_real: whether the measurements are acquired, as opposed to simulated.
    """
    variant_reasons = [_find_unused_settings(task_name, settings, is_real) for settings in variants]
    for key, value in user_settings.items():
        if value is not None and variants and all(key in reasons for reasons in variant_reasons):
            raise InputError(f"task.{key} has no effect here, because {variant_reasons[0][key]}; omit it")


def _find_unused_settings(task_name: str | None, settings: Settings, is_real: bool) -> dict[str, str]:
    """Return, for each setting without effect, the reason."""
    reasons: dict[str, str] = {}
    if task_name == "inpaint":
        if settings["mask"] is not None or is_real:
            reasons |= dict.fromkeys(("missing", "hole"), "the mask determines the missing pixels")
        if settings["mask"] is None:
            reasons["known"] = "task.mask is not set"
    if task_name == "superres" and settings["kernel"] is not None:
        reasons["filter"] = "task.kernel replaces the filter"
    if task_name in ("deblur", "superres"):
        kernel = settings["kernel"] if isinstance(settings["kernel"], str) else None
        if kernel not in BLUR_KERNELS:
            reasons["size"] = "it applies only to a named kernel"
        if kernel in (*BLUR_KERNELS, *RECORDED_KERNELS):
            reasons["background"] = f"task.kernel={kernel} is not a file"
    if task_name == "mri" and settings["mask"] not in MASK_NAMES:
        reasons["rate"] = "task.mask determines the sampled frequencies"
    if task_name == "spc":
        patterns = settings["patterns"]
        if patterns != "hadamard":
            reasons |= dict.fromkeys(("order", "indices"), "it applies only to task.patterns=hadamard")
        elif settings["indices"] is not None:
            reasons |= dict.fromkeys(("order", *["rate"] * (not is_real)), "task.indices selects the rows")
        if patterns in PATTERN_NAMES:
            file_settings = ("variable", "block", *["flatten"] * (patterns != "hadamard"))
            reasons |= dict.fromkeys(file_settings, "it applies only to a pattern file")
        elif not is_real:
            reasons["rate"] = "the pattern file determines the measurement count"
    return reasons
