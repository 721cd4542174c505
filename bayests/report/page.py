"""Put a report's sections into the page."""

import re
from os import PathLike

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

import bayests
from bayests.errors import ModelError
from bayests.maths.randomness import Seed
from bayests.models.display import as_html
from bayests.models.fit import Fit
from bayests.models.forecast import Forecast
from bayests.models.summaries import interval_names
from bayests.models.wording import model_name
from bayests.report import sections
from bayests.workflow.storage.atomic import replacing

_NO_FUTURE = (
    "There is no forecast, because the regressors have no future values. To show one, make it "
    "with fit.forecast(steps, exog=...) and pass it to fit.report as forecast."
)


def write_report(
    fit: Fit,
    path: str | PathLike[str],
    steps: int | None = None,
    forecast: Forecast | None = None,
    seed: Seed = None,
) -> None:
    """See `Fit.report`."""
    names = fit.design.table.names
    if forecast is None:
        if steps is not None or (steps := _default_steps(fit)):
            forecast = fit.forecast(steps, seed=seed)
    elif steps is not None:
        raise ModelError("Pass steps or a forecast, not both.")
    elif not (isinstance(forecast, Forecast) and forecast.fit.design.table.names == names):
        raise ModelError("forecast must be a forecast of these series, as fit.forecast gives it.")

    environment = Environment(
        loader=PackageLoader("bayests.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"table": _table, "subscripts": _subscripts, "kind": _kind}
    with replacing(path) as temporary:
        check = fit.check()
        parts = {
            "Forecast": [_NO_FUTURE]
            if forecast is None
            else sections.forecast_parts(forecast, fit),
            "Data": sections.data_parts(fit),
            "Model": sections.model_parts(fit),
            "Checks": sections.check_parts(check),
            "Parameters": sections.parameter_parts(fit),
            "Dynamics": sections.dynamics_parts(fit),
        }
        if fit.method == "nuts":
            parts["NUTS against the closed form"] = sections.agreement_parts(fit)
        page = environment.get_template("page.html").render(
            title=_title(names),
            subtitle=f"Bayesian {model_name(fit.model)}: {sections.extent(fit)}",
            check=check,
            cautions=[message for message, _ in fit.cautions],
            version=bayests.__version__,
            sections=parts,
        )
        temporary.write_text(page, encoding="utf-8")


def _title(names: tuple[str, ...]) -> str:
    if len(names) <= 4:
        return ", ".join(names)
    return f"{', '.join(names[:3])} and {len(names) - 3} more"


def _default_steps(fit: Fit) -> int:
    """Two seasons, or 12 steps without one, as far as the regressors are known."""
    design = fit.design
    steps = min(2 * (design.table.period or 6), 48)
    if design.exog is None:
        return steps
    known = design.exog.reindex(design.table.calendar.future(steps)).notna().all(axis=1)
    return int(known.cummin().sum())


def _kind(part: object) -> str:
    return type(part).__name__


def _table(frame: pd.DataFrame) -> Markup:
    frame = frame.rename(columns=dict(zip(interval_names(0.9), ("5%", "95%"), strict=True)))
    frame = frame.set_axis(frame.index.set_names([None] * frame.index.nlevels))
    head, body = as_html(frame, max_rows=None).replace("<td>NaN</td>", "<td></td>").split("<tbody>")
    # The page wraps a long row label within its span, so that the numbers stay on the screen.
    body = re.sub(r"(<th\b[^>]*>)(.*?)</th>", r"\1<span>\2</span></th>", body)
    return Markup(f"{head}<tbody>{body}")


def _subscripts(equation: str) -> Markup:
    typeset = str(escape(equation)).replace("-", "&minus;").replace(",   ", ",&emsp;")
    return Markup(re.sub(r"\[(.*?)\]", r"<sub>\1</sub>", typeset))
