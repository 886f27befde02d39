"""Expands a document's macros and inputs. Only text is replaced by text: nothing is executed."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from rvc_verify.errors import InputError
from rvc_verify.latex.source import files
from rvc_verify.latex.source.macros import DEFINERS, FROM_PACKAGES, NO_VALUE, TRUE, Macro
from rvc_verify.latex.source.stream import END_OF_FILE, Stream
from rvc_verify.latex.source.tokens import Token, joined, tokenize

MAX_MACRO_DEPTH = 200
MAX_GROWTH, GROWTH_ALLOWANCE = 20, 200_000  # macros may supply this many tokens for each one typed, and these besides
MAX_DOCUMENT_CHARACTERS = 10_000_000
MAX_INPUTS = 2000

# Their meaning is known, and a redefinition only changes their looks.
FIXED_NAMES = r"""begin end left right middle frac sqrt sum prod int label ref eqref cite item par section subsection
    subsubsection chapter paragraph part [ ] ( ) \ le leq ge geq log ln exp max min sup inf cdot text mathrm mathbb
    mathcal mathbf hat widehat bar overline tilde widetilde underbrace overbrace big Big bigg Bigg tag nonumber notag
    footnote caption maketitle proof endproof input include intertext quad qquad binom operatorname top
    tiny scriptsize footnotesize small normalsize large Large LARGE huge Huge rm bf it sf tt cal sc"""
FIXED = {f"\\{name}" for name in FIXED_NAMES.split()}
DISPLAYS = re.compile(
    r"(equation|align|alignat|flalign|xalignat|gather|multline|eqnarray|displaymath|dmath|dgroup|IEEEeqnarray|empheq)\*?"
)
CONDITIONAL = re.compile(r"\\if(?!f$|thenelse|blank|strempty|strequal|empty|toggle|bool|def$|undef|csdef)[@A-Za-z]*")
PRIMITIVES = ("\\expandafter", "\\csname", "\\noexpand", "\\string", "\\protect", "\\ifx", "\\let", "\\def")
UNFOLLOWED = ("\\futurelet", "\\loop", "\\protected@edef", "\\@nil", "\\catcode", "\\afterassignment", "\\setbox")
FOLLOWED = ("\\ifmmode", "\\iftrue", "\\iffalse", "\\ifx", "\\@ifstar", "\\@ifnextchar")


@lru_cache(maxsize=4096)
def is_programming(macro: Macro) -> bool:
    """Such a macro would need all of TeX. It is left as an unknown command, which costs the formulas that use it."""
    return any(
        text[0] == "\\" and text not in FOLLOWED and (CONDITIONAL.fullmatch(text) or text in UNFOLLOWED)
        for text in macro.body
    )


@dataclass
class Expander:
    folder: Path | None = None  # of the main file; without one, no file is opened
    macros: dict[str, Macro] = field(default_factory=lambda: dict(FROM_PACKAGES))
    theorems: dict[str, str] = field(default_factory=dict)  # environment -> its printed name
    warnings: list[str] = field(default_factory=list)
    switches: dict[str, bool] = field(default_factory=lambda: {"\\iftrue": True, "\\iffalse": False, "\\ifmmode": True})
    open_files: list[Path] = field(default_factory=list)
    packages: set[Path] = field(default_factory=set)
    hidden: list[dict[str, Macro]] = field(default_factory=list)  # what each open environment has redefined
    internal: set[str] = field(default_factory=set)  # macros that are a class's, or that lean on TeX's internals
    stream: Stream = field(default_factory=Stream)
    allowance: int = GROWTH_ALLOWANCE
    characters: int = 0
    inputs: int = 0

    def expand(self, tokens: list[Token]) -> list[Token]:
        """In the result, \\begin{name} and \\end{name} are single tokens."""
        self.stream = Stream(tokens)
        self.allowance += MAX_GROWTH * len(tokens)
        waiting, result, in_package = self.stream.waiting, [], self.in_package
        while waiting:
            token = waiting.pop()
            if token.text[0] != "\\":
                kept = [token]
            else:
                macro = self.macros.get(token.text)
                kept = self.replace(token, macro) if macro else self.command(token)
                in_package = self.in_package  # only a command opens or closes a file
            if not in_package:
                result += kept
        return result

    @property
    def in_package(self) -> bool:
        return bool(self.open_files) and self.open_files[-1] in self.packages

    def replace(self, token: Token, macro: Macro) -> list[Token]:
        if macro.is_alias:
            return self.command(token.spelt(macro.body[0]))
        if is_programming(macro) or ("@" in token.text and not token.depth):
            return [token]
        tokens = macro.call(token, self.stream)
        self.allowance -= len(tokens) + 1
        if token.depth > MAX_MACRO_DEPTH or self.allowance < 0:
            if (token.text in self.internal or "@" in token.text) and self.allowance >= 0:
                self.macros.pop(token.text, None)  # the loop ends by means of TeX's own, which are not followed here
                return []
            raise InputError(f"{token.place}: the macro {token.text} expands without end, or to far too much")
        self.stream.push(tokens)
        return []

    def command(self, token: Token) -> list[Token]:
        """Carry out a definition, an input or a condition. Any other command is passed on."""
        text = token.text
        if text in DEFINERS:
            for name, macro in DEFINERS[text](self.stream):
                if text in ("\\edef", "\\xdef") and name in macro.body:
                    continue  # it builds on its own earlier value, which is no loop
                if not text.lower().startswith("\\provide") or self.macros.get(name) is FROM_PACKAGES.get(name):
                    self.define(name, macro)
                    self.internal |= {name} if token.depth else set()
        elif text in ("\\begin", "\\end"):
            return self.environment(token)
        elif text in ACTIONS:
            ACTIONS[text](self, token)
        elif text in self.switches:
            self.branch(self.switches[text])
        elif (switch := re.fullmatch(r"\\(.+)(true|false)", text)) and f"\\if{switch[1]}" in self.switches:
            self.switches[f"\\if{switch[1]}"] = switch[2] == "true"
        elif text != "\\fi":
            return [token.spelt(text.removesuffix(" ")) if text.startswith("\\end{") else token]
        return []

    def define(self, name: str, macro: Macro) -> None:
        environment = name.partition("{")[2].removesuffix("}")
        if name in FIXED or name in DEFINERS or name in ACTIONS or DISPLAYS.fullmatch(environment):
            return
        if environment in ("document", "proof", "cases", "aligned", "split", "array", "pmatrix", "bmatrix"):
            return
        if self.hidden and name in self.macros:
            self.hidden[-1].setdefault(name, self.macros[name])
        if "\\mathpalette" in macro.body and "transp" in "".join([name, *macro.body]):  # a ⊤ that is drawn by hand
            macro = Macro(("^", "\\top") if "^" in macro.body[:3] else ("\\top",))
        is_class = bool(self.open_files) and self.open_files[-1].suffix in (".cls", ".clo", ".def")
        is_internal = is_class or any("@" in text or text in PRIMITIVES for text in macro.body)
        (self.internal.add if is_internal else self.internal.discard)(name)
        self.macros[name] = macro

    def environment(self, token: Token) -> list[Token]:
        name = self.stream.name()
        whole = token.spelt(f"{token.text}{{{name}}}")
        if token.text == "\\begin":
            self.hidden.append({})
        elif self.hidden:
            self.macros |= self.hidden.pop()
        macro = self.macros.get(whole.text)
        if macro is None or is_programming(macro):
            return [whole]
        if token.text == "\\begin":
            return [whole, *self.replace(whole, macro)]
        self.stream.push(
            [whole.spelt(whole.text + " ")]
        )  # after the environment's own end; the space keeps it as it is
        return self.replace(whole, macro)

    def let(self, token: Token) -> None:
        name = self.stream.name()
        self.stream.take("=")
        if (value := self.stream.single()) is None:
            return
        if value.text in self.switches:
            self.switches[name] = self.switches[value.text]
        elif value.text in ("\\relax", "\\undefined", "\\@undefined"):
            self.macros.pop(name, None)
        else:
            self.define(name, self.macros.get(value.text) or Macro((value.text,), is_alias=True))

    def branch(self, taken: bool) -> None:
        """Skip to the \\else or \\fi of a condition that is not met."""
        depth, skipped = 0, []
        while not taken and self.stream.peek() not in ("", END_OF_FILE):
            skipped.append(self.stream.pop())
            text = skipped[-1].text
            if depth == 0 and text in ("\\else", "\\fi"):
                return
            depth += bool(text.startswith("\\if") and CONDITIONAL.fullmatch(text)) - (text == "\\fi")
        if skipped:
            self.stream.put_back(skipped)

    def choose(self, first: bool) -> None:
        yes, no = self.stream.argument(), self.stream.argument()
        self.stream.push(yes if first else no)

    def if_same(self, token: Token) -> None:
        first, second = (self.stream.single() or token for _ in range(2))
        undefined = first.text not in self.macros and "undefined" in second.text
        self.branch(first.text == second.text or undefined)

    def if_then_else(self, token: Token) -> None:
        test = Stream(self.stream.argument())
        if test.take("\\equal"):
            self.choose(test.name() == test.name())
        else:
            self.choose(bool(test.take("\\isempty")) and not test.name())

    def if_given(self, token: Token) -> None:
        """\\IfValueTF and its kin."""
        value = self.stream.name()
        met = value == TRUE if "Boolean" in token.text else (value == NO_VALUE) == ("NoValue" in token.text)
        if token.text.endswith("TF"):
            self.choose(met)
        elif (branch := self.stream.argument()) and met == token.text.endswith("T"):
            self.stream.push(branch)

    def if_next(self, token: Token) -> None:
        wanted = "*" if token.text == "\\@ifstar" else self.stream.name()
        yes, no = self.stream.argument(), self.stream.argument()
        found = self.stream.take("*") if token.text == "\\@ifstar" else self.stream.peek() == wanted
        self.stream.push(yes if found else no)

    def named_command(self, token: Token) -> None:
        name = []
        while self.stream.peek() not in ("", END_OF_FILE) and (part := self.stream.pop()).text != "\\endcsname":
            name.append(part.text.strip())
        self.stream.push([token.spelt("\\" + "".join(name))._replace(depth=token.depth + 1)])

    def expand_after(self, token: Token) -> None:
        first = self.stream.single()
        if second := self.stream.take("\\csname"):
            self.named_command(second)
        self.stream.push([first] if first else [])

    def new_theorem(self, token: Token) -> None:
        self.stream.take("*")
        name = self.stream.name()
        self.stream.option()
        self.theorems[name] = "".join(t.text for t in self.stream.argument() if t.text.isalpha()) or name

    def input(self, token: Token) -> None:
        folder = self.stream.name() if "import" in token.text else ""
        if self.stream.peek() == "{":
            parts = self.stream.argument()
        else:
            parts = []
            while self.stream and (part := self.stream.waiting[-1]).text != " " and part.text[0] not in "\\}":
                parts.append(self.stream.pop())
        name = "".join(self.plain(part.text) for part in parts).strip(' "')
        if not self.open(token, str(Path(folder, name)), ".tex") and self.folder:
            self.warnings.append(f"{token.place}: {name} is missing, or is no TeX source, and was not read")

    def plain(self, text: str) -> str:
        """A part of a file's name, which may be a macro for a folder."""
        return "".join(self.macros[text].body) if text in self.macros else text

    def use_package(self, token: Token) -> None:
        self.stream.option()
        ending = ".cls" if "class" in token.text.lower() else ".sty"
        for name in reversed(joined(self.stream.argument()).split(",")):
            self.open(token, name.strip(), ending)

    def open(self, token: Token, name: str, ending: str) -> bool:
        if self.folder is None:
            return False
        path = files.find(name, ending, [self.folder, Path(token.source.name).parent, Path()])
        if path is None or (ending != ".tex" and path.suffix != ending):
            return False
        if path.resolve() in self.packages:
            return True
        if path.resolve() in self.open_files and ending == ".tex":
            raise InputError(f"{token.place}: {name} is input inside itself")
        if path.suffix not in (".tex", ".ltx"):
            self.packages.add(path.resolve())
        self.stream.push(self.read(path, token))
        return True

    def read(self, path: Path, token: Token | None = None) -> list[Token]:
        source = files.load(path)
        self.characters, self.inputs = self.characters + len(source.text), self.inputs + 1
        if self.characters > MAX_DOCUMENT_CHARACTERS or self.inputs > MAX_INPUTS:
            raise InputError(
                f"{token.place if token else source.name}: a document may have at most "
                f"{MAX_DOCUMENT_CHARACTERS:,} characters and {MAX_INPUTS:,} inputs"
            )
        tokens = tokenize(source)
        self.open_files.append(path.resolve())
        self.allowance += MAX_GROWTH * len(tokens) if token else 0
        return [*tokens, Token(END_OF_FILE, source, 0, 0, 0)]

    def end_input(self, token: Token) -> None:
        while self.stream.peek() not in ("", END_OF_FILE):
            self.stream.pop()

    def close_file(self, token: Token) -> None:
        """Files that were swallowed as an argument close here too."""
        path = Path(token.source.name).resolve()
        if path in self.open_files:
            del self.open_files[self.open_files.index(path) :]


ACTIONS: dict[str, Callable[[Expander, Token], object]] = {
    "\\let": Expander.let,
    "\\newif": lambda self, _: self.switches.setdefault(self.stream.name(), False),
    "\\else": lambda self, _: self.branch(False),
    "\\ifx": Expander.if_same,
    "\\ifdefined": lambda self, _: self.branch(self.stream.name() in self.macros),
    "\\ifthenelse": Expander.if_then_else,
    **dict.fromkeys(("\\ifblank", "\\ifstrempty", "\\ifempty"), lambda self, _: self.choose(not self.stream.name())),
    **{f"\\If{test}{way}": Expander.if_given for test in ("Value", "NoValue", "Boolean") for way in ("TF", "T", "F")},
    **dict.fromkeys(("\\@ifstar", "\\@ifnextchar"), Expander.if_next),
    "\\csname": Expander.named_command,
    "\\expandafter": Expander.expand_after,
    "\\newtheorem": Expander.new_theorem,
    **dict.fromkeys(("\\input", "\\include", "\\subfile", "\\import", "\\subimport"), Expander.input),
    **dict.fromkeys(("\\usepackage", "\\RequirePackage", "\\documentclass", "\\LoadClass"), Expander.use_package),
    "\\endinput": Expander.end_input,
    END_OF_FILE: Expander.close_file,
}
