import zlib
from pathlib import Path

import pytest

from xsieve.thinning import classical_kernel, exponential, lensing_kernel


@pytest.mark.parametrize("kernel", [classical_kernel, lensing_kernel])
def test_a_change_reaches_the_cached_kernels(kernel):
    checksum = zlib.crc32(Path(exponential.__file__).read_text().encode())
    assert f"CRC-32 {checksum:08x}" in Path(kernel.__file__).read_text()
