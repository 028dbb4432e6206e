"""The divergence prior itself: the mean over source inputs of KL(base's p(y|x) || adapted p(y|x)).

The family supplies that mean, since it depends on the model. It ignores directions that the inputs do not span, so a
small ridge about the base keeps the optimum unique.
"""

from dataclasses import replace

from explorer.penalties.squared_l2 import SQUARED_L2

RIDGE = 1e-6

DIVERGENCE = replace(
    SQUARED_L2,
    name="divergence",
    label="KL divergence",
    formula="KL(base‖fit)",
    shape=RIDGE,
    adds_divergence=True,
    curve="divergence",
)
