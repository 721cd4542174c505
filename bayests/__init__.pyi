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
from .workflow.auto.ar import AutoAR as AutoAR
from .workflow.auto.var import AutoVAR as AutoVAR
from .workflow.checking.calibration import calibrate as calibrate
from .workflow.comparing.backtest import backtest as backtest
from .workflow.comparing.compare import compare as compare
from .workflow.comparing.sensitivity import sensitivity as sensitivity
from .workflow.many import forecast_many as forecast_many
from .workflow.specs.reading import read_spec as read_spec
from .workflow.storage.saving import load as load

__version__: str
