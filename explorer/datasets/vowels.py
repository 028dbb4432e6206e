"""Two sets of spoken vowels, named by the h-d word they were said in."""

from functools import partial

from explorer.datasets.real import Real, read_csv

PETERSON_BARNEY = Real(
    name="vowels",
    label="Vowels (Peterson-Barney)",
    about="Formants of vowels said by 76 people. No speaker is in both the adaptation and the test rows.",
    read=partial(read_csv, "vowels_peterson_barney.csv", domain="group", label="vowel"),
    features={name: f"{name} (Hz)" for name in ("F0", "F1", "F2", "F3")},
    default_features=("F1", "F2"),
    default_classes=("had", "hawed", "hid", "hud"),
    default_source="men",
    default_target="children",
    kept_together="speaker",
    dependence="rows from one speaker are not independent",
)

DETERDING = Real(
    name="deterding",
    label="Vowels (Deterding)",
    about="Eleven vowels, adapted to one new speaker, who is left out of the source. Letter case tells classes apart.",
    read=partial(read_csv, "vowels_deterding.csv", domain="speaker", label="vowel"),
    features={f"V{j}": f"V{j}" for j in range(2, 11)},
    default_source="0-7",
    default_target="8",
    domain_label="speaker {}",
    pooled_sources={f"{a}-{b}": tuple(map(str, range(a, b + 1))) for a, b in ((0, 7), (8, 14), (0, 14))},
    dependence="frames of one spoken word are not independent",
)
