"""Options that several families share."""

from explorer.core.options import Choice, Number

BIAS_WEIGHT = Number(
    key="bias_weight", label="Bias weight (0 frees it)", default=1.0, low=0, high=2, step=0.05, rare=True,
    help="The biases are penalised at this multiple of λ. 0 leaves them free, as in the paper.",
)  # fmt: skip
PRIOR = (
    Choice(key="prior", label="Standard prior π", default="flat", rare=True,
           choices={"flat": "Flat", "gaussian": "Gaussian at zero"},
           help="What is believed without the base. A Gaussian also pulls toward zero, at the same λ."),
    Number(key="prior_scale", label="Standard deviation of π", default=1.0, low=0.1, high=100.0, log=True, rare=True),
)  # fmt: skip
PRIOR_KEYS = tuple(option.key for option in PRIOR)
