"""What every penalty must do."""

import numba
import numpy as np
import pytest

from explorer.numerics.signatures import BEND, CURVATURE, SLOPE
from explorer.penalties import PENALTIES


@pytest.fixture(params=PENALTIES.values(), ids=PENALTIES)
def penalty(request):
    return request.param.shaped({"laplace_lambda": 7.0})


@numba.njit
def _call(kernel, move, multipliers, stiffness, shape, out):
    return kernel(move, multipliers, stiffness, shape, out)


def evaluate(penalty, move, multipliers, stiffness):
    out = np.zeros((4, len(move)))
    return *_call(penalty.kernel, move, multipliers, np.full(len(move), stiffness), penalty.shape, out), out


@pytest.mark.parametrize("size", [0.05, 2.0], ids=["inside-the-kink", "outside"])
def test_derivatives_match_finite_differences(penalty, size, rng):
    move, multipliers = size * rng.normal(size=5), rng.uniform(-0.2, 0.2, 5)
    _, _, out = evaluate(penalty, move, multipliers, 2.0)
    hessian = np.diag(out[CURVATURE]) - np.outer(out[BEND], out[BEND])
    for k, step in enumerate(1e-6 * np.eye(5)):
        up, down = evaluate(penalty, move + step, multipliers, 2.0), evaluate(penalty, move - step, multipliers, 2.0)
        assert out[SLOPE, k] == pytest.approx((up[0] - down[0]) / 2e-6, rel=1e-6, abs=1e-12)
        assert hessian[k] == pytest.approx((up[2][SLOPE] - down[2][SLOPE]) / 2e-6, rel=1e-6, abs=1e-9)


def test_a_stiff_kernel_is_the_penalty(penalty, rng):
    move = rng.normal(size=5)
    value, slack, _ = evaluate(penalty, move, np.zeros(5), 1e12)
    assert value == pytest.approx(penalty.value(move)) and slack == pytest.approx(0, abs=1e-9)
    assert penalty.value(0 * move) == 0 < penalty.value(move)


def test_its_level_curve_exists(penalty):
    assert PENALTIES[penalty.curve].curve == penalty.curve
