"""Values that pass a schema but say nothing: placeholders, and the schema itself."""

import re
import unicodedata

from mendgate.mending import phrases
from mendgate.mending.names import fold, split_name
from mendgate.mending.tree import Node
from mendgate.schema import Schema
from mendgate.schema.places import Place
from mendgate.values.exact import Json
from mendgate.values.paths import Path, leaves
from mendgate.values.patterns import deferred

_LONGEST = 100
_HTML = "a|b|i|p|s|u|br|hr|em|li|ol|ul|td|th|tr|h[1-6]|div|span|html|head|body|img|table|script"
_PLACEHOLDER = re.compile(
    rf"""\s*(?:
      _{{2,}} | -{{4,}}
    | (?=.*xxx) \(?x[x ()/.-]*+ (?:@x++\.\w++)? | x{{2,}}+[\u3040-\u9fff]{{1,6}}  # xxx-xxxx  XX公司
    | (?-i: (?: [A-Z]{{1,5}}[-\#]X | (?:Mrs?|Ms|Dr)\.?[ ]X | 19|20 | [$€£](?:X,)? )
            XX (?:[X,./-]*X)? )                                 # INV-XXXX  20XX-XX-XX  $XX.XX
    | \?{{3,}} | [〇○◯□■×✕某]{{2,}}\w{{0,6}}                    # ___  ○○様
    | \.(?:[ ]?\.){{2,}} | […⋯]+ | [。・]{{3,}} | [<\[({{]\.{{3}}[>\])}}]  # ...  [...]
    | [<‹]<? (?!(?:{_HTML})>) [^\W\d_]
          (?:[\w\u0300-\u0dff ,'’|()-] | [:.](?=[ >]))* [>›]>?              # <full name>
    | \{{\{{[ ]?[\w.]+ (?:[ ]?\|[^{{}}]*[^{{}} ])? [ ]?\}}\}}             # {{{{name}}}}
    | \[(?:insert|your|enter|placeholder|truncated|omitted)\b[^\]]*\]     # [insert a date]
    | (?-i:YOUR_[A-Z_]+) | replace[ _]me | placeholder | etc\.
    | (?:your|insert)[ _][\w ]+[ _]here                                   # your name here
    | \.{{3}}[ ]?\(?(?:and[ ])?(?:\d+[ ])?(?:more|etc)\b.*                # ... and 3 more
    | \.{{3,6}}[ ]?[(\[] .* [)\]] (?:[ ]?\.{{3}})?                        # ... (and so on)
    )\s*""",
    re.IGNORECASE | re.VERBOSE,
)
# A quick look, which no placeholder passes. Keep it in step with the other two patterns.
LIKE_A_VALUE = r"(?!(?i:x|you|rep|pla|etc|ins|yyy|str))[A-Za-z0-9].*+(?<=[!-~])(?<![\])XY])"
# Each of these is a placeholder or a value, by what it says and by the field that holds it.
_MARKED = re.compile(
    r"""\s*+(?:
      (?P<bracket> [{\[【〔〈«(《「『] ) \[?
          (?P<inside> [\w\u0300-\u0dff' -]{1,60}+ ) [\]}】〕〉»)》」』] \]?     # [Name]  《姓名》
    | (?: [$#]\{ | \$ | %\(? | @@ | \*\| | <%=[ ]? | __(?=[A-Z]) )
          (?P<variable> [A-Za-z][\w.]{1,60}+ ) (?: \} | % | \)s | @@ | \|\* | [ ]?%> )?  # $NAME
    | (?P<layout> (?i:yyyy[-/.]mm[-/.]dd) (?:[T ](?i:hh:mm(?::ss)?)Z?)?
                | (?:DD[-/.]MM|MM[-/.]DD)[-/.]YYYY )
    )\s*+""",
    re.VERBOSE,
)
_TITLE_MARKS = "《「『"
_HOLDS_CODE = deferred(
    r"\b(?:command|cmd|script|shell|arg[sv]?|env|var|variable|expr(?:ession)?|template|pattern"
    r"|regex|format|fmt|layout|mask|placeholder|value|query|search|str(?:ing)?|symbol|ticker)s?\b"
)
_TAKES_XXX = deferred(r"currenc|ccy|4217|währung|devise|moneda|moeda|\brating|\bsize|\[a-z\]\{3\}")
_LISTED_SCRIPTS = re.compile(r"[a-z\u3040-\u9fff]")
_SHORTENED = ("[truncated]", "(truncated)")
_NAMES_A_TYPE = re.compile(r"type|kind|format|class|return", re.IGNORECASE)
_TYPE_WORDS = frozenset({"string", "number", "integer", "boolean", "object", "array"})
_SCHEMA_WORDS = frozenset({"type", "$ref", "anyOf", "oneOf", "allOf", "enum", "const"})


def is_placeholder(text: str, key: str = "") -> bool:
    if text == "string":
        return not _NAMES_A_TYPE.search(key)
    if len(text) > _LONGEST:
        return text.endswith(_SHORTENED)
    text = unicodedata.normalize("NFKC", text)
    if text.endswith(_SHORTENED) or _PLACEHOLDER.fullmatch(text) or _elides(text):
        return True
    if not (marked := _MARKED.fullmatch(text)):
        return False
    if marked["bracket"]:
        return _names_a_slot(marked["bracket"], marked["inside"], key)
    if marked["variable"]:
        variable = marked["variable"].strip("_").replace(".", "_")
        return _is_unfilled(variable, key, braced="{" in text)
    return not _HOLDS_CODE.search(" ".join(split_name(key)))


def _elides(text: str) -> bool:
    """An aside which says that rows were left out, such as "[12 more rows]"."""
    if not (text.startswith("...") or text[:1] + text[-1:] in ("()", "[]")):
        return False
    said = phrases.matchable(text)
    omits = any(phrases.says(topic, said) for topic in ("left_out", "omission", "maybe_omission"))
    return omits and phrases.says("members", said)


def _names_a_slot(bracket: str, inside: str, key: str) -> bool:
    """[Customer name] does, and [inaudible] does not. In other scripts the brackets decide."""
    said = phrases.matchable(inside.replace("_", " "))
    if not any(map(str.isalpha, said)) or (bracket == "(" and said.isascii()):
        return False
    if bracket in _TITLE_MARKS:
        return fold(inside) == fold(key) or not phrases.without("slots", said).strip()
    unlisted = not _LISTED_SCRIPTS.search(said) if bracket == "[" else not said.isascii()
    return (
        fold(inside) == fold(key) or (bracket in "[{" and unlisted) or phrases.says("slots", said)
    )


def _is_unfilled(variable: str, key: str, *, braced: bool) -> bool:
    """$GUEST_NAME for a name is. $HOME for a folder is not, nor any variable in a command."""
    name, field = split_name(variable), split_name(key)
    if _HOLDS_CODE.search(" ".join(field)):
        return name == field
    # In lower case it may be a keyword or a part of a query: $ref, %name%.
    telling = (name, field) if variable.isupper() else (name,) if braced else ()
    is_slot = any(phrases.says("slots", " ".join(parts)) for parts in telling)
    return is_slot or not set(name).isdisjoint(field)


def is_template(node: Node) -> bool:
    """Whether there is nothing in it but placeholders and the names of types."""
    if node.is_gap:
        return is_placeholder(node.written) or node.written in _TYPE_WORDS
    if not node.whole and node.value:
        return all(is_template(inner) for _, inner in node.steps())
    return all(
        isinstance(leaf, str) and (is_placeholder(leaf) or leaf in _TYPE_WORDS)
        for _, leaf in leaves(node.value)
    )


def echoes_schema(value: Json, root: Place) -> bool:
    if not isinstance(value, dict) or "properties" not in value:
        return False
    fields = value["properties"]
    return (
        isinstance(fields, dict)
        and "properties" not in root.declared
        and bool(fields.keys() & root.declared)
        and all(isinstance(f, dict) and f.keys() & _SCHEMA_WORDS for f in fields.values())
        and (value.get("type") == "object" or not root.accepts(fields))
    )


def is_meant(text: str, schema: Schema, path: Path) -> bool:
    """XXX is a currency's code, and "$name" under "$project" is a field in a query."""
    if text == "XXX":
        branches = schema.branches_at(path)
        about = (str(b.get(key, "")) for b in branches for key in ("description", "pattern"))
        names = (word for step in path[-2:] for word in split_name(str(step)))
        if _TAKES_XXX.search(" ".join([*names, *about]).lower()):
            return True
    return text.startswith("$") and any(str(step).startswith("$") for step in path)
