"""Choose the sampler's settings, and run it again where a run fails."""

from typing import Any, NamedTuple

import numpy as np

from bayests.engines.convergence import diagnose
from bayests.engines.draws import Draws
from bayests.engines.nuts import compiler
from bayests.engines.nuts.chains import Stats, run_chains
from bayests.engines.nuts.laplace import recentred
from bayests.engines.nuts.target import Target

_WIDE = 400
_SHORTER = {"max_step_size": 0.6, "target_accept": 0.9}
#: A thinned run keeps one draw in so many.
_THIN = 4
#: The most steps of a run after which a third is still made.
_AFFORDABLE = 1_000_000


class Result(NamedTuple):
    """The draws, the sampler's statistics, and any findings of poor convergence."""

    draws: Draws
    stats: Stats
    findings: list[str]

    @property
    def diverged(self) -> bool:
        """Whether any trajectory diverged."""
        return bool(self.stats["diverging"].any())

    @property
    def slow(self) -> bool:
        """Whether only R-hat or ESS fails. A short run fails them by chance, which is let be."""
        return bool(self.findings) and not self.diverged and len(self.draws) >= 4000


def sample(
    target: Target,
    draws: int,
    chains: int,
    tune: int | None,
    target_accept: float | None,
    rng: np.random.Generator,
    progressbar: bool,
) -> Result:
    """Sample the target.

    A run that diverges or mixes poorly is repeated: a wide one first with shorter steps; then in
    the prior's safer chart if it has one, and with more careful settings unless the user chose
    them. If that fails too, a last run takes shorter steps, or is longer and thinned.
    """
    with compiler.without_collection():
        compiler.callbacks(target, announce=progressbar)
        import nutpie  # noqa: F401
    chosen = {"tune": tune, "target_accept": target_accept}
    chosen = {name: value for name, value in chosen.items() if value is not None}

    def attempt(chart: Target, settings: dict[str, Any], thin: int = 1) -> Result:
        seed, sizes = int(rng.integers(2**63)), {"draws": draws * thin, "chains": chains}
        reports, stats = run_chains(recentred(chart), seed, progressbar, settings | chosen | sizes)
        # A divergence between two kept draws still counts.
        diverging = stats["diverging"].reshape(chains, draws, thin).any(axis=2)
        stats = {name: each[:, ::thin] for name, each in stats.items()} | {"diverging": diverging}
        drawn = target.draws(reports[:, ::thin])
        return Result(drawn, stats, diagnose(drawn, stats))

    result = attempt(target, _first_settings(target))
    if (result.diverged or result.slow) and target.size > _WIDE and not (target.rough or chosen):
        # Shorter steps mostly suffice, at a tenth of the cost of the careful settings.
        result = attempt(target, _first_settings(target) | _SHORTER)
    if (result.diverged or result.slow) and (target.form.safer or not chosen):
        result = attempt(target.safer, _careful_settings(target))
    affordable = target.size <= _WIDE and result.stats["n_steps"].sum() <= _AFFORDABLE
    if (result.diverged or result.slow) and affordable and not chosen:
        shorter = {"target_accept": 0.995} if result.diverged else {}
        thin = _THIN if result.slow else 1
        result = attempt(target.safer, _careful_settings(target) | shorter, thin)
    return result._replace(findings=[*result.findings, *target.form.findings])


def _first_settings(target: Target) -> dict[str, Any]:
    if target.rough:
        return {"tune": 500, "target_accept": 0.9}
    # This integrator is exact for a standard normal, so near one it takes three long steps a draw
    # in any dimension. The cap keeps a step well short of π, which would only flip signs.
    settings = {"tune": 100, "exact_normal_trajectory": True, "max_step_size": 1.3}
    if target.size > _WIDE:
        # Stopping short of the U-turn mixes the tails faster, and with thousands of parameters
        # it is the tails' R-hat that fails by chance. A step shorter than the cap would often
        # double the trajectory, which costs more than a few rejections do.
        settings |= {"max_step_size": 0.85, "target_integration_time": 3.0, "target_accept": 0.7}
    return settings


def _careful_settings(target: Target) -> dict[str, Any]:
    adaptation = "diag" if target.size > _WIDE else "low_rank"
    return {"tune": 1000, "target_accept": 0.98, "adaptation": adaptation}
