from .config.array_prior import from_denoiser as from_denoiser
from .config.plugins import Diverged as Diverged
from .config.plugins import GreyPrior as GreyPrior
from .config.plugins import InputError as InputError
from .config.plugins import Prior as Prior
from .config.plugins import Solver as Solver
from .config.plugins import Step as Step
from .config.plugins import load_plugins as load_plugins
from .config.plugins import register_noise as register_noise
from .config.plugins import register_prior as register_prior
from .config.plugins import register_solver as register_solver
from .config.plugins import register_task as register_task
from .config.priors import prior as prior
from .noise.base import Noise as Noise
from .operators import Bayer as Bayer
from .operators import Blur as Blur
from .operators import Downsample as Downsample
from .operators import Identity as Identity
from .operators import Mask as Mask
from .operators import Matrix as Matrix
from .operators import Operator as Operator
from .operators import SinglePixel as SinglePixel
from .restoring.ranking import rank as rank
from .restoring.restore import Result as Result
from .restoring.restore import restore as restore
from .studies.compare import compare as compare

__version__: str
