"""Find research data under PNP_DATA, or download them once from pinned URLs. Both are verified by SHA-256."""

import logging
import os
from functools import cache
from pathlib import Path

from pnp.io.files import hash_file
from priors.errors import InputError

DEFAULT_HOST = "https://raw.githubusercontent.com"
RETRY_COUNT = 2
"""pooch waits 1 s before the first retry and 2 s before the second."""
_BSDS = "BIDS/BSDS500/a04b7c6c3a9f0ace74bf205c72a43d32e1c72722/BSDS500/data/images/"
_DNCNN = "cszn/DnCNN/e93b27812d3ff523a3a79d19e5e50d233d7a8d0a/testsets/"
_DPIR = "cszn/DPIR/15bca3fcc1f3cc51a1f99ccf027691e278c19354/"
_LEVIN = "csdwren/SelfDeblur/e1c79ee528eb333416b032e4bc002337c2d5c0f3/datasets/levin/"
_RIDE = "Computational-Imaging-Lab-IITM/ride/f6fdc5bc73aca896494fa81d65c576a773c43763/"
_RECONNET = "KuldeepKulkarni/ReconNet/ffab03dce635ae51e738c5467eddd9031ccc1a96/"
_POLYU = "csjunxu/PolyU-Real-World-Noisy-Images-Dataset/3af0f2646b267a00446fe4b7113a15e67bc80b4e/"
_CONFOCAL = "ND-HowardGroup/Instant-Image-Denoising/c885aee8adb62bcd2d5c3862273d4ea0f68b3068/"
_ISTA = "jianzhangcs/ISTA-Net-PyTorch/f69904068fe1417d149992f8b5c10bc4e24c5feb/"
URL_PREFIXES = {
    "bsds500/": _BSDS,
    "cid22/": "imazen/codec-corpus/370c70db1afef36792b0234814801e5d9a0968b4/CID22/CID22-512/training/",
    "bsd68/": _DNCNN + "BSD68/",
    "cbsd68/": "cszn/FFDNet/e787f46df2f374ff3591186706229cb9a0591fea/testsets/CBSD68/",
    "polyu/": _POLYU + "CroppedImages/",
    "confocal/": _CONFOCAL + "Plugins/Model_validation/Bias_free_out_of_distribution_noise/FMD_bias_free_test/",
    "sun_hays80/": "jbhuang0604/SelfExSR/8f6dd8c1d20cb7e8792a7177b4f6fd677633f598/data/Sun-Hays80/image_SRF_8/",
    "set11/": _ISTA + "data/Set11/",
    "mri_brain/images/": _ISTA + "data/BrainImages_test/",
    "mri_brain/masks/": _ISTA + "sampling_matrix/",
    "tooth/": "tomopy/tomopy/2c94ed18a06f7908b018c6f8e43d320f8a8488f2/source/tomopy/data/",
    "set12/": _DNCNN + "Set12/",
    "set3c/": _DPIR + "testsets/set3c/",
    "ride_paper/": _RIDE + "code/data/BSDS_Cropped/",
    "levin/blurred/": _LEVIN,
    "levin/sharp/": _LEVIN + "gt/",
    "levin/": _DPIR + "kernels/",
    "spc_blocks/phi": _RECONNET + "phi/phi",
    "spc_blocks/": _RECONNET + "RealData/UAData_Gaussian/",
    "spc_wavelet/": "nducros/SPIRIT/c68de3998328fecebf7909f17ae035f467e596d6/data/",
}
"""Maps a prefix of a file's name to the prefix of its URL path. The first matching entry applies."""


@cache
def read_registry() -> dict[str, str]:
    """Return the SHA-256 digest of every registered file, by its path relative to the data directory."""
    lines = Path(__file__).with_name("files.sha256").read_text().splitlines()
    return {name: digest for digest, name in map(str.split, lines)}


def list_registered_files(prefix: str) -> list[str]:
    """Return the sorted names of the registered files that start with `prefix`."""
    return sorted(name for name in read_registry() if name.startswith(prefix))


def fetch(name: str) -> Path:
    """Return the local path of the registered file `name`, and download it first if necessary."""
    import pooch

    cache_directory = pooch.os_cache("pnp")
    data_directory = Path(os.environ.get("PNP_DATA") or cache_directory).expanduser()
    prefix = next(prefix for prefix in URL_PREFIXES if name.startswith(prefix))
    url = f"{os.environ.get('PNP_MIRROR', DEFAULT_HOST)}/{URL_PREFIXES[prefix]}{name.removeprefix(prefix)}"
    for path in (data_directory / name, cache_directory / name):
        if path.exists():
            if hash_file(path) != read_registry()[name]:
                raise InputError(f"{path} differs from the published file; delete it, or replace it with {url}")
            return path
    pooch.get_logger().setLevel(logging.WARNING)
    downloader = pooch.create(
        cache_directory, "", registry=read_registry(), urls={name: url}, retry_if_failed=RETRY_COUNT
    )
    try:
        return Path(downloader.fetch(name))
    except (OSError, ValueError) as error:
        cause = "does not match its hash" if isinstance(error, ValueError) else "cannot be downloaded"
        raise InputError(
            f"{name} {cause}; put {url} and the other files of its data set in {(data_directory / name).parent}, "
            "or set PNP_DATA to a directory that contains them"
        ) from error
