from . import datasets as datasets
from . import priors as priors
from .data.reading import read as read
from .errors import ConvergenceWarning as ConvergenceWarning
from .errors import DataError as DataError
from .errors import FitWarning as FitWarning
from .errors import ModelError as ModelError
from .maths.gaussian import Gaussian as Gaussian
from .models.describe import describe as describe
from .models.fit import Fit as Fit
from .models.forecast import Forecast as Forecast
from .models.graph import Graph as Graph
from .models.process import Process as Process
from .models.specification import AR as AR
from .models.specification import VAR as VAR

__version__: str
