"""A store's report, as a file and as plots."""

from sentopic.infra.reporting.file import report
from sentopic.infra.reporting.plots import Plots

__all__ = ["Plots", "report"]
