"""Names in the statement language for the author's symbols."""

import re
from dataclasses import dataclass, field

from rvc_verify.latex.formulas.vocabulary import ACCENTS
from rvc_verify.latex.source.tokens import words

MAX_NAME = 26
RESERVED = frozenset(
    words("""e pi sqrt exp log ln log2 abs floor ceil factorial binomial min max dim size vcdim rademacher cover
    tail Sum Prod Max Min Integral dot norm indicator independent and or not for in if all oo E P Var
    sinh cosh tanh pattern coin shortened twins draw pack unpack singleton""")
)
SPOKEN = {
    "*": " star ",
    "+": " plus ",
    "-": " minus ",
    "\\mid": " given ",
    "\\varepsilon": " epsilon ",
    "\\#": " count ",
}
SPOKEN |= {"\\nabla": " grad ", "<": " lt ", ">": " gt ", "=": " eq ", "\\|": " norm "}
FONT = re.compile(r"\\(math[a-z]+|boldsymbol|operatorname|text|left|right|cdot)\b")
ACCENTED = re.compile("(" + "|".join(map(re.escape, sorted(ACCENTS))) + r")\{([^{}]*)\}")


def spoken(latex: str) -> str:
    """\\hat{\\mu}_k is mu_hat_k."""
    text = ACCENTED.sub(lambda found: f" {found[2]} {found[1][1:]} ", FONT.sub(" ", latex))
    for sign, word in SPOKEN.items():
        text = text.replace(sign, word)
    name = "_".join(re.findall(r"[A-Za-z0-9]+", text))
    return name + "'" * text.count("'")


@dataclass
class Names:
    by_key: dict[str, str] = field(default_factory=dict)
    legend: dict[str, str] = field(default_factory=dict)  # name -> the LaTeX that it stands for

    def of(self, key: str, latex: str, short: str = "q", is_long: bool = False) -> str:
        """Different keys get different names. `short` stands in for a name that would be too long to help."""
        if key not in self.by_key:
            stem = spoken(latex)
            is_fit = 0 < len(stem) <= MAX_NAME and stem[0].isalpha() and not is_long
            name, count = stem + "_" * (stem in RESERVED) if is_fit else f"{short}1", 1
            while name in self.legend:
                count += 1
                name = f"{stem.rstrip(chr(39))}_{count}" if is_fit else f"{short}{count}"
            self.by_key[key], self.legend[name] = name, latex.strip()
        return self.by_key[key]
