"""The sex of penguins, across species."""

from functools import partial

from explorer.datasets.real import Real, read_csv

PENGUINS = Real(
    name="penguins",
    label="Penguins",
    about="Telling females from males. Species differ more than sexes do, so the base is little help.",
    read=partial(read_csv, "penguins.csv", domain="species", label="sex"),
    features={
        "bill_length_mm": "bill length (mm)",
        "bill_depth_mm": "bill depth (mm)",
        "flipper_length_mm": "flipper length (mm)",
        "body_mass_g": "body mass (g)",
    },
    default_source="Adelie",
    default_target="Gentoo",
    dependence="the birds were sampled in nesting pairs",
)
