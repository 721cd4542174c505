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
from .workflow.auto_ar import AutoAR as AutoAR
from .workflow.auto_var import AutoVAR as AutoVAR
from .workflow.backtest import backtest as backtest
from .workflow.calibration import calibrate as calibrate
from .workflow.compare import compare as compare
from .workflow.many import forecast_many as forecast_many
from .workflow.saving import load as load
from .workflow.sensitivity import sensitivity as sensitivity
from .workflow.specs import read_spec as read_spec

__version__: str
