"""The six factors that adjust the optical potential, under the names that CoH3 gives them."""

from xsieve.models.protocol import Parameter

TWEAKS: tuple[Parameter, ...] = (
    Parameter("OV", 1.0, 0.03),
    Parameter("OW", 1.0, 0.30),
    Parameter("ORV", 1.0, 0.03),
    Parameter("ORW", 1.0, 0.05),
    Parameter("OAV", 1.0, 0.10),
    Parameter("OAW", 1.0, 0.15),
)
