"""Heart disease, across hospitals."""

from functools import partial

from explorer.datasets.real import Real, read_csv

HEART = Real(
    name="heart",
    label="Heart disease",
    about="Is disease present? Blanks get the source's median; a feature it never recorded is ignored.",
    read=partial(read_csv, "heart_hospitals.csv", domain="hospital", label="disease"),
    features={
        "max_heart_rate": "max heart rate (bpm)",
        "age": "age (years)",
        "st_depression": "ST depression (mm)",
        "resting_bp": "resting BP (mmHg)",
        "cholesterol": "cholesterol (mg/dl)",
        "male": "male",
        "exercise_angina": "exercise angina",
        "chest_pain": "chest pain",
    },
    default_source="Cleveland",
    default_target="Hungary",
)
