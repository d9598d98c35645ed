"""Models of cross sections."""

from xsieve.models.optical import OpticalModel
from xsieve.models.protocol import Model, Parameter

__all__ = ["Model", "OpticalModel", "Parameter"]
