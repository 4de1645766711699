"""What people type, and random changes to it."""

import re

SAMPLES = (
    "x=2,3,h,w",
    "[1, 3, 224, 224]",
    "1x3x8x8",
    "x:n,(h + 1)//2",
    "h=2*w,n=1",
    "x=4,5",
    "max(h, 3) % 8 == 0 and 1 <= w < 1024",
    "n <= 4 or not n % 3 != 1",
    "scale(h, 0.7) if h > 2 else floor(h/2 - 1/2)**2",
    "Tuple[Tensor[Float32],Function[(Int64,Bool) None]]",
    "1.5GiB",
    '{"shapes": {"x": [1, "n", null]}, "dims": {"n": 2}, "values": {"x": [1.5]}, "assume": ["n > 1"]}',
    '{"fold": true, "outputs": ["y"]}',
    '[sizes.a]\nshapes = {x = "1,3"}\n[budget]\nflops = "1G"\n[device]\nmax_rank = 4\ndtypes = ["float32"]\n',
)
_TOKEN = re.compile(r"\w+|\W")
_WORDS = (
    *dict.fromkeys(word for sample in SAMPLES for word in _TOKEN.findall(sample)),
    *(
        "0",
        "-1",
        "?",
        "1e999",
        "NaN",
        "9" * 19,
        "9" * 80,
        "9" * 5000,
        "**64",
        "//0",
        "高",
        "²",
        "\0",
        "\udcff",
        "\\ud800",
    ),
    *("(" * 300, "[" * 3000, '{"a":' * 3000, "-" * 3000, "not " * 1000, "+h" * 3000, "List[" * 100),
)


def mutant_text(rng):
    words = _TOKEN.findall(rng.choice(SAMPLES))
    for _ in range(rng.choice((1, 1, 2, 4))):
        at = rng.randrange(len(words) + 1)
        words[at : at + rng.randrange(2)] = rng.choices(_WORDS, k=rng.choice((0, 1, 1, 1, 2)))
    return "".join(words)
