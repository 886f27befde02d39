"""What `check` says of short passages. Each slip is a true step with one edit, and both are tried."""

from pathlib import Path

import pytest

from rvc_verify.errors import InputError
from rvc_verify.paper.checking import check


@pytest.fixture
def steps(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def checked(text):
        Path("paper.tex").write_text(text, encoding="utf-8")
        return check([Path("paper.tex")]).steps

    return checked


# The passage with @ for the place of the slip; what is right there, what is wrong, and the words of the alarm.
SLIPS = [
    (r"\[ 2(a + \epsilon) + \epsilon = 2a + @\epsilon \]", "3", "2", r"$2\epsilon$ should be $3 \epsilon$"),
    (r"\[ (a - b)^2 = a^2 @ 2ab + b^2 \]", "-", "+", "should be $a^2 - 2ab$"),
    (r"With $r = \frac12 - \sqrt{u/n}$, \[ 1 - 2r = @\sqrt{u/n} \]", "2", "", "a factor $2$ is missing"),
    (r"\[ \sum_{t=1}^{T+1} a_t = a_1 + \sum_{t=2}^{@} a_t \]", "T+1", "T", "ends at $T + 1$, not at $T$"),
    (r"Since $\|x - y\| \le \epsilon$, \[ L\|x - y\| \le L\epsilon@ \]", "", "^2", r"should be $\epsilon$"),
    (r"\[ \frac{1/6}{1/3} = @ \]", r"\frac12", "2", "should be"),
    (r"\[ 10^{-15} \cdot 10^{-6} @ 10^{-20} \]", r"\le", r"\ge", "the wrong way"),
    (r"\[ \|x + y\|^2 = \|x\|^2 + @\langle x, y\rangle + \|y\|^2 \]", "2", "", "a factor $2$ is missing"),
]


@pytest.mark.parametrize(("passage", "right", "wrong", "words"), SLIPS)
def test_a_slip_is_suspect_and_the_true_step_holds(steps, passage, right, wrong, words):
    assert [step.status for step in steps(passage.replace("@", right))] == ["holds"]
    (step,) = steps(passage.replace("@", wrong))
    assert step.status == "suspect"
    assert words in step.mend.words
    assert step.counterexample.left != step.counterexample.right


def test_sides_that_print_alike_come_with_their_difference(steps):
    (step,) = steps(r"\[ 1000 \cdot 1000 + 1 = 1000000 \]")
    example = step.counterexample
    assert (example.left, float(example.difference)) == (example.right, 1)


def test_a_counterexample_is_right_by_plain_arithmetic(steps):
    (step,) = steps(r"Let $b \ge 7$. \[ (a + b)^2 = a^2 + ab + b^2 \]")
    a, b = (float(step.counterexample.values[name]) for name in "ab")
    assert b >= 7
    assert float(step.counterexample.left) == pytest.approx((a + b) ** 2, rel=1e-5)
    assert float(step.counterexample.right) == pytest.approx(a * a + a * b + b * b, rel=1e-5)


@pytest.mark.parametrize(
    "passage",
    [
        r"\[ \sum_{i=1}^n g(i, \dots) = n\, g(i, \dots) \]",  # an opaque part varies with its index
        r"\[ \sum_{f \in F} f(z) = \sum_{f \in G} f(z) \]",
        r"\[ \max_{x \in S} f(x) \ge \min_{x \in T} f(x) \]",
        r"\[ \mathbb{E}[XY] = \mathbb{E}[X]\,\mathbb{E}[Y] \]",
        r"\[ \mathbb{E}[X] = X \]",
        r"\[ \mathbb{E}_{x \sim P}[f(x) g(x)] = f(x) \mathbb{E}_{x \sim P}[g(x)] \]",
        r"\[ \mathbb{E}_P[X] = \mathbb{E}_Q[X] \]",
        r"\[ \mathbb{E}[X \mid Y] = \mathbb{E}[X] \]",
        r"\[ \mathbf{A}\mathbf{B} = \mathbf{B}\mathbf{A} \]",
        r"Let $A \in \mathbb{R}^{n \times n}$ and $B \succeq 0$. \[ e^{A + B} = e^A e^B \]",
        r"\[ x^\top A y = y^\top A x \]",
        r"\[ \|x\| \|y\| = |\langle x, y \rangle| \]",
        r"\[ \|x + y\|_1^2 + \|x - y\|_1^2 = 2\|x\|_1^2 + 2\|y\|_1^2 \]",
        r"\[ a_{ij} = a_{ji} \]",
        r"\[ f(x + y) = f(x) + f(y) \]",
        r"\[ O(n) - O(n) = 0 \]",
        r"We want to show that $a \le b$. \[ 2a \le 2b \]",  # a goal is no hypothesis
        r"\begin{theorem} Let $a > 0$. Then $a \le b$. \end{theorem} \begin{proof} \[ 2a \le 2b \] \end{proof}",
        r"\begin{proof} Let $a \le b$. \end{proof} \[ 2a \le 2b \]",
        r"If $n = 1$, it is clear. Otherwise \[ n^2 a = n a \]",
        r"\[ a \le b \quad \text{since } a \le b \]",
    ],
)
def test_a_step_that_does_not_follow_does_not_hold(steps, passage):
    assert "holds" not in [step.status for step in steps(passage)]


@pytest.mark.parametrize(
    "passage",
    [
        r"By convexity \[ f(y) \ge f(x) + \langle g, y - x \rangle \]",
        r"As the two agree, \[ f(x) + c = f(y) + c \]",
        r"The noise has mean zero: \[ \mathbb{E}[a + \xi] = \mathbb{E}[a] \]",
        r"\[ \frac{2}{3} = 0.667 \]",
        r"\[ 2 O(n) + O(n) = O(n) \]",
        r"\[ \log 8 = 3 \]",
        r"\[ \ln 2/\delta = \ln 2 - \ln \delta \]",
        r"Suppose that \[ x = -x \]",
        r"\[ \max(a, b) = a \]",
        r"\[ x^2 \le x \]",
        r"% rvc: ignore" + "\n" + r"\[ 1 + 1 = 3 \]",
    ],
)
def test_a_step_that_needs_context_raises_no_alarm(steps, passage):
    assert "suspect" not in [step.status for step in steps(passage)]


def test_each_hypothesis_says_where_it_came_from(steps):
    *_, step = steps(
        "\\begin{lemma} Let $a \\le b$ and $z > 3$. \\end{lemma}\n\\begin{proof} We have\n\\[ b \\le c . \\]\n"
        "So \\[ a + u \\le c + v, \\]\nwhere $u \\le v$. \\end{proof}"
    )
    assert step.status == "holds"
    found = {(h.claim, h.origin.kind, h.origin.line) for h in step.hypotheses if h.origin.file}
    assert found == {("a <= b", "the statement", 1), ("b <= c", "a display", 3), ("u <= v", "the text", 5)}


def test_a_comment_lasts_to_the_end_of_its_environment(steps):
    step = r"\[ \eta^2 L \le \eta \]"
    found = steps(f"\\begin{{proof}}\n% rvc: assume 0 < \\eta \\le 1/L\n{step}\\end{{proof}}\n\\section{{Next}}{step}")
    assert [step.status for step in found] == ["holds", "open"]


@pytest.mark.parametrize(
    ("comment", "step", "without", "with_it"),
    [
        ("integer k", r"\[ k^2 \ge k \]", "open", "holds"),
        ("vector A, B", r"\[ AB = BA \]", "holds", "open"),
        ("random Y", r"\[ \mathbb{E}[XY] = Y\, \mathbb{E}[X] \]", "holds", "open"),
    ],
)
def test_comments_declare_sorts(steps, comment, step, without, with_it):
    assert [found.status for found in steps(f"{step}\n% rvc: {comment}\n\\section{{Next}} {step}")] == [
        without,
        with_it,
    ]


@pytest.mark.parametrize("comment", ["asume x > 0", "assume x >", "integer 3"])
def test_a_comment_that_cannot_be_read_is_refused(steps, comment):
    with pytest.raises(InputError, match=r"paper\.tex:2"):
        steps(f"\n% rvc: {comment}\n\\[ x = x \\]")


def test_definitions_and_unread_steps(steps):
    found = steps("Define \\[ g = x + 1 \\] \\begin{align} a &= \\mystery{b} \\\\\n &= c + c = 2c \\end{align}")
    assert [step.status for step in found] == ["definition", "unread", "unread", "holds"]
    assert "\\mystery" in found[1].reason


def test_a_wrong_middle_term_raises_one_alarm(steps):
    found = steps("\\begin{align} (a + b)^2 &= a^2 + ab + b^2 \\\\\n &= a(a + 2b) + b^2 \\end{align}")
    assert [step.status for step in found] == ["suspect", "open"]


def test_nothing_holds_by_a_suspect_step(steps):
    found = steps("\\[ u = 2(a + b) = 2a + b . \\]\nHence \\[ u - b = 2a . \\]")
    assert [step.status for step in found] == ["open", "suspect", "open"]
