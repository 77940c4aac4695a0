r"""What the backslashes in a string mean.

A model that forgets to escape writes `\frac` and `C:\new`, which JSON reads as a form feed and a
line break. In text that is not JSON, `decode` settles each escape from what surrounds it, and one
that could go either way makes the whole string doubtful. Strict JSON is read as JSON. Whichever
way a string came, `torn` says whether that tore a command or a path apart.
"""

import json
import re

from mendgate.mending.kinds import EditKind


class DoubtfulEscapeError(Exception):
    """The argument is the escape, as written."""


_JSON = {'"': '"', "\\": "\\", "/": "/", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}
_LATEX = """
    backslash bar barwedge because begin beta beth between bf big Big bigcap bigcirc bigcup bigg
    biggl biggr bigl bigodot bigoplus bigotimes bigr bigstar bigtriangleup bigvee bigwedge binom
    blacksquare bm bmatrix bmod bold boldsymbol bot bowtie boxed boxplus breve bullet
    fbox flat footnote footnotesize forall frac frak frown
    nabla natural ncong nearrow neq newcommand newline newpage nexists ngeq ngtr nleq nless nmid
    noindent nolimits nonumber normalsize notin nrightarrow nsim nsubset nsubseteq nwarrow
    rangle rbrace rbrack rceil rfloor rho right rightarrow rightharpoonup rightleftharpoons rtimes
    rvert tan tanh tau tbinom text textbf textcolor textdegree textit textnormal textrm textsc
    textsf textstyle textsubscript textsuperscript texttt tfrac therefore theta thickapprox
    thinspace tilde times tiny triangle triangledown triangleleft triangleq triangleright
    ngeqslant nleftarrow nLeftarrow nleqslant nobreak nopagebreak normalfont notag nparallel nprec
    nRightarrow nsucc nsupset nsupseteq nvdash nvDash rVert toprule twoheadrightarrow
"""
COMMANDS = frozenset(_LATEX.split())
# These also read well as a line break or a tab followed by a letter or two.
_SHORT_COMMANDS = frozenset({"ne", "neg", "ni", "not", "nu", "ref", "rm", "tag", "to", "top", "tt"})

_ESCAPE = re.compile(
    r"\\(?:u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"
    r"|u[0-9a-fA-F]{4}|(?P<mark>.)(?=(?P<rest>[A-Za-z]{0,24})))",
    re.DOTALL,
)
_DRIVE = r"(?:(?<![\w\\])[A-Za-z]:|%[A-Z]{3,20}%)\\(?!\\)"
_PATH = re.compile(_DRIVE + r"""(?:[^\s"<>|*?]| (?=[^\s\\"]{1,40}\\))*+""")
_FILE_IN_FOLDER = re.compile(r"\.{0,2}+[\w-]*+(?:\\[nrt][a-z][\w-]*+)++\.\w{1,4}")
_LOOKS_LIKE_PATH = re.compile(r"(?:.:|%\w+%)\\(?:[^nu\"]|n[a-z]{2})")
_OTHER_LANGUAGE = re.compile(
    r"\\(?:x[0-9a-fA-F]{2}|U[0-9a-fA-F]{8}|u\{|u[0-9]|N\{|0(?![\w.])|\r?\n)"
)
_ESCAPED_COMMAND = re.compile(r"\\\\(?:[A-Za-z]{2}|[()\[\]{},;!%$])")
# In "'it\'s'" the backslash may belong to the quoted code.
_QUOTED_LITERAL = re.compile(r"(?<![\w\\])'[^'\\]{0,200}+\\'")
# No list of commands is complete. These have the look of one, and not of a tab or a line break.
_LIKE_A_COMMAND = (
    r"r[A-Za-z]|new[a-z]{3,20}+\{|n(?<=[ $^_]\\n)[a-z]{2,20}+(?=[^$\\]{0,40}+\$(?![0-9{(]))"
    r"|t(?<!\\[nt]\\t)(?:ext|imes|heta|riangle|abular|an[a-z]\b|[a-z]{2,20}+[{$]|(?<=\$\\t)[a-z])"
)
_UNLISTED_COMMAND = re.compile(rf"\\(?:{_LIKE_A_COMMAND})")
_MAY_BE_DRIVE = re.compile(r"\\(?:(?<=%\\)|(?<=[A-Za-z]:\\)(?<!\w\w:\\))")
_RAW_ROWS = re.compile(r"\\(?<!\\\\)(?:begin|substack|cases|matrix)")

_NRT_COMMANDS = "|".join(sorted(word for word in COMMANDS | _SHORT_COMMANDS if word[0] in "nrt"))
_NEEDS_CARE = re.compile(
    rf"""\\(?:
      [bf][A-Za-z]                                    # no control character:  \beta
    | (?:{_NRT_COMMANDS})(?![A-Za-z])                 # a listed command:      \times
    | {_LIKE_A_COMMAND}                               # an unlisted one:       \newtheorem{{
    | (?<=[A-Za-z]:\\)(?<!\w\w:\\) [bfnrtu/"]         # after a drive:         C:\new
    | (?<=[A-Za-z]%\\) [bfnrtu/"]                     # after a variable:      %TEMP%\run
    | [nrt][a-z][\w-]{{0,80}}+ \.\w{{1,4}}+ (?:"|\Z)  # a file name:           docs\notes.txt
    )""",
    re.VERBOSE,
)

# After a tab or a line break, the rest of these is a word of its own: \text, \nless.
_ALSO_WORDS = re.compile(
    r"n(?!abla|otin|ew|onumber|oindent)|t(?:an|au|ext|iny|anh|binom|frac)$|bf|bm"
)
_AFTER_CONTROL = re.compile(r"([\x08\f\n\r\t])((?<=\x08)[A-Za-z]++|[a-z][A-Za-z]*+)")
_TORN = {_JSON[name[0]] + name[1:]: name for name in COMMANDS if name[0] in _JSON}
_IN_MATHS = re.compile(r"[{^]|_[{\w]|[^$\n]{0,80}+(?:\$(?![0-9{(])|\\[a-z)\]])")
_STEP = r"[\x08\f\n\r\t][a-z][\w-]*+"
_TORN_PATH = re.compile(
    rf"""(?<![\w\\]) [A-Za-z]: (?:\\[\w .$-]{{1,80}}+){{0,20}}+
         (?: [\x08\f] | \r(?!\n) | (?:{_STEP}){{1,20}}+ (?:\.[a-z]\w{{0,3}}+\b|\\\w) )  # C:\new.txt
    | \A [C-Hc-h]: (?:\\[\w .$-]{{1,80}}+){{0,20}}+ (?:{_STEP}){{1,20}}+ \Z             # C:\new
    | (?<![\w\\]) [C-H]: (?:\t[a-z]{{2}}[\w-]*+|{_STEP}) {_STEP}                       # in C:\new\x
    | (?<!\w) [A-Za-z]: (?:\\[\w.$-]{{1,80}}+){{1,20}}+ \t[a-z]                       # C:\\a\tmp
    | \A (?:\.\.?|~|\\[\w.-]++|%[A-Z]++%) {_STEP}                                    # ..\temp
    """,
    re.VERBOSE,
)
_DRIVE_END = re.compile(r":(?<!\w\w:)[\x08\f\n\r\t\\]")
_RELATIVE_PATH = re.compile(rf"[\w.-]++(?:{_STEP})++(?:\.\w{{1,4}}+)?+")
_NAMES_A_PATH = re.compile(r"(?:path|file|filename|dir|directory|folder)$", re.IGNORECASE)


def needs_care(text: str) -> bool:
    """True for every valid escape that `decode` might not give its JSON meaning, and some more."""
    return "\\" in text and _NEEDS_CARE.search(text) is not None


def torn(text: str, key: str) -> str | None:
    """What a decoded string plainly held before its backslashes were read as escapes."""
    for match in _AFTER_CONTROL.finditer(text):
        name = _TORN.get(match[0])
        if match[1] == "\b" or (name and (not _ALSO_WORDS.match(name) or _in_maths(match))):
            return "a LaTeX command or a path"
    may_be_path = text[0] in ".~\\%" or _DRIVE_END.search(text)
    if (may_be_path and _TORN_PATH.search(text)) or (
        _NAMES_A_PATH.search(key) and _RELATIVE_PATH.fullmatch(text)
    ):
        return "a path"
    return None


def _in_maths(match: re.Match[str]) -> bool:
    text, start = match.string, match.start()
    spaced = start > 0 and text[start - 1] in " $" and text[match.end() : match.end() + 1] in " ("
    if match[1] == "\n":
        return spaced or text[start - 1 : start] == "$"
    return spaced or bool(_IN_MATHS.match(text, match.end()))


class Decoder:
    def __init__(self, body: str, quote: str) -> None:
        self.body = body
        self.quote = quote
        self.escapes = list(_ESCAPE.finditer(body))
        marks = {escape.group("mark", "rest") for escape in self.escapes} - {(None, None)}
        self.strays = {mark for mark, _ in marks if mark not in _JSON} - {"'", quote}
        self.latex = any(mark + rest in COMMANDS for mark, rest in marks)
        # The model wrote words after unescaped backslashes, so it was not escaping at all.
        self.raw = self.latex or any(mark.isalnum() for mark in self.strays)
        self.breaks_lines = any(mark == "n" and not rest[:1].islower() for mark, rest in marks)
        self.maths = "$" in body or "\\(" in body
        self.rows = bool(_RAW_ROWS.search(body))
        self.escapes_commands = bool(_ESCAPED_COMMAND.search(body))
        self.quotes_code = "\\'" in body and bool(_QUOTED_LITERAL.search(body))
        self.in_path: set[int] = set()

    def decode(self) -> tuple[str, EditKind | None]:
        """The text of the string, and the edit that it took. Raises DoubtfulEscapeError."""
        self.find_paths()
        pieces: list[str] = []
        position = 0
        kept_valid = read_valid = apostrophe = False
        for escape in self.escapes:
            meaning, mark = self.meaning(escape), escape["mark"] or "/"
            if meaning is None:
                raise DoubtfulEscapeError(escape[0] + (escape["rest"] or ""))
            if meaning == escape[0]:
                kept_valid |= mark in _JSON
            else:
                read_valid |= mark in "\\bfnrt"
                apostrophe |= mark == "'" != self.quote
            pieces += self.body[position : escape.start()], meaning
            position = escape.end()
        text = "".join(pieces) + self.body[position:]
        if kept_valid or (read_valid and self.strays):
            return text, EditKind.MIXED_BACKSLASHES
        if self.strays:
            return text, EditKind.BACKSLASH
        return text, EditKind.ESCAPED_APOSTROPHE if apostrophe else None

    def find_paths(self) -> None:
        r"""`C:\Scans\new` is a path. `Plan B:\n1.` is not, and `Plan B:\nnone` could be either."""
        body = self.body
        if _FILE_IN_FOLDER.fullmatch(body):
            raise DoubtfulEscapeError(body)
        if not _MAY_BE_DRIVE.search(body):
            return
        for path in _PATH.finditer(body):
            marks = {escape["mark"] for escape in _ESCAPE.finditer(path[0])}
            if marks - {*_JSON, None, "'"} and "\\" not in marks:
                self.in_path.update(range(*path.span()))
            elif _LOOKS_LIKE_PATH.match(path[0]) or (path.start() == 0 and path[0][3:4] == "n"):
                raise DoubtfulEscapeError(path[0])

    def meaning(self, escape: re.Match[str]) -> str | None:
        """What the escape stands for, which may be itself as written. None if that is in doubt."""
        written, mark = escape[0], escape["mark"]
        if escape.start() in self.in_path:
            return None if mark in ('"', "/", "'") else written
        if mark is None:
            return str(json.loads(f'"{written}"'))
        if mark == self.quote or mark in '"/':
            return mark
        if mark == "'":
            return None if self.strays or self.quotes_code else mark
        if mark == "\\" and self.breaks_row(escape):
            return written
        if mark == "\\":
            return mark if self.is_one_backslash(escape) else None
        if mark not in _JSON:
            return None if _OTHER_LANGUAGE.match(self.body, escape.start()) else written
        return self.letter(escape, mark, escape["rest"])

    def breaks_row(self, escape: re.Match[str]) -> bool:
        unescaped_latex = self.raw and (self.latex or self.maths) and not self.escapes_commands
        return unescaped_latex and self.body[escape.end() : escape.end() + 1].isspace()

    def is_one_backslash(self, escape: re.Match[str]) -> bool:
        """Unescaped text also has pairs: a row break in LaTeX, or the start of a network path."""
        if not (self.strays or self.latex):
            return True
        if self.rows or (self.raw and not (self.latex or self.maths)):
            return False
        return bool(_ESCAPED_COMMAND.match(self.body, escape.start()))

    def letter(self, escape: re.Match[str], mark: str, rest: str) -> str | None:
        if mark + rest in COMMANDS:
            return escape[0]
        before = self.body[escape.start() - 1 : escape.start()]
        if mark + rest in _SHORT_COMMANDS:
            is_latex = self.latex or (self.raw and (self.maths or before == "^"))
            if is_latex and not (mark == "n" and self.breaks_lines):
                return escape[0]
            starts_line = mark + rest in ("ne", "ni", "nu") and before not in " ^_=+"
            return "\n" if starts_line and not (self.maths or self.strays or self.latex) else None
        if _UNLISTED_COMMAND.match(self.body, escape.start()):
            doubtful = True
        elif mark in "bf":
            doubtful = bool(rest or self.strays or self.latex)
        elif mark == "n":
            paragraphs = self.latex and self.breaks_lines
            doubtful = self.raw and ((rest[:1].islower() and not paragraphs) or bool(self.in_path))
        else:
            doubtful = self.raw and not self.body.startswith("r\\n", escape.start() + 1)
        return None if doubtful else _JSON[mark]
