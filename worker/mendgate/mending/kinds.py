"""Every kind of edit, with its fixed confidence.

An edit with one possible reading scores 0.9 or more. Below that, one reading alone fits, but
the model could have meant another, so a HIGH-risk record goes to a person.
"""

from enum import Enum

from mendgate.mending.outcome import Stage


class EditKind(Enum):
    FENCE = Stage.SYNTAX, 1.0, "Removed a code fence"
    TAGS = Stage.SYNTAX, 1.0, "Removed tool tags or end-of-text tokens"
    INVISIBLE = Stage.SYNTAX, 1.0, "Removed invisible marks outside strings"
    REPEAT = Stage.SYNTAX, 1.0, "Removed an identical copy of the answer or of a key"
    EMPTY_OBJECT = Stage.SYNTAX, 0.98, "Removed an empty {} just before the answer"
    REASONING = Stage.SYNTAX, 0.98, "Removed a reasoning block"
    PROSE = Stage.SYNTAX, 0.95, "Removed prose that is recognised as harmless"
    UNKNOWN_PROSE = Stage.SYNTAX, 0.8, "Removed prose or a tag that is not recognised"
    CALL = Stage.SYNTAX, 0.98, "Read the arguments of a call in a model's own notation"
    YAML = Stage.SYNTAX, 0.95, "Read fenced YAML"
    JSON_LINES = Stage.SYNTAX, 0.95, "Joined one object a line into the list that is wanted"
    RESPONSE = Stage.SYNTAX, 0.98, "Took the answer from a provider's response or message"
    EMPTY_ARGUMENTS = Stage.SYNTAX, 0.95, "Read a finished call's empty arguments as {}"
    TRAILING_COMMA = Stage.SYNTAX, 0.99, "Removed a last comma, or a spare one in an object"
    MISSING_COMMA = Stage.SYNTAX, 0.95, "Added a comma between two whole members"
    QUOTES = Stage.SYNTAX, 0.98, "Replaced single or curly quotes around a string"
    BARE_KEY = Stage.SYNTAX, 0.98, "Put quotes around a key"
    FULL_WIDTH = Stage.SYNTAX, 0.98, "Replaced full-width punctuation outside strings"
    COMMENT = Stage.SYNTAX, 0.95, "Removed a comment that is recognised as harmless"
    UNKNOWN_COMMENT = Stage.SYNTAX, 0.8, "Removed a comment that is not recognised"
    PYTHON_LITERAL = Stage.SYNTAX, 0.98, "Rewrote True, False, None or a tuple"
    UPPER_CASE_LITERAL = Stage.SYNTAX, 0.98, "Rewrote TRUE, FALSE or NULL"
    LEADING_ZERO = Stage.SYNTAX, 0.98, "Added the zero to a fraction such as .35"
    DOUBLED_BRACES = Stage.SYNTAX, 0.98, "Halved a template's doubled braces"
    CONTROL_CHARACTER = Stage.SYNTAX, 0.98, "Escaped a raw line break or control character"
    BACKSLASH = Stage.SYNTAX, 0.95, "Kept a backslash that starts no escape"
    ESCAPED_APOSTROPHE = Stage.SYNTAX, 0.95, "Removed the backslash before an apostrophe"
    MIXED_BACKSLASHES = Stage.SYNTAX, 0.8, "Told escapes from LaTeX commands or path separators"
    INNER_QUOTES = Stage.SYNTAX, 0.8, "Escaped paired quotes or apostrophes inside a string"
    LAST_BRACE = Stage.SYNTAX, 0.8, "Added the last brace to text that visibly ended"
    EXTRA_CLOSER = Stage.SYNTAX, 0.8, "Removed a spare closing bracket after the end"
    DOUBLE_ENCODING = Stage.SCHEMA, 0.98, "Decoded an object or list that was sent as a string"
    WRAPPER = Stage.SCHEMA, 0.95, "Removed a wrapper with a neutral name, or the schema's"
    ENVELOPE = Stage.SCHEMA, 0.95, "Took the arguments from a call that names this tool"
    UNKNOWN_WRAPPER = Stage.SCHEMA, 0.8, "Removed a wrapper or a call whose name is unchecked"
    KEY_STYLE = Stage.SCHEMA, 0.95, "Changed a key's letter case, padding or separators"
    UNSET_NULL = Stage.SCHEMA, 0.95, "Removed a null from an optional field that allows none"
    ENUM_STYLE = Stage.SCHEMA, 0.95, "Changed an enum member's case, padding, separators or quoting"
    STRING_TO_NUMBER = Stage.SCHEMA, 0.95, "Removed the quotes around a number"
    STRING_TO_BOOLEAN = Stage.SCHEMA, 0.95, "Removed the quotes around true or false"
    NUMBER_TO_STRING = Stage.SCHEMA, 0.95, "Put quotes around a number, digits as written"
    DATE_TO_STRING = Stage.SCHEMA, 0.95, "Put quotes around an ISO date"
    CONTEXT = Stage.CONTEXT, 0.95, "Filled a required field from the producer's context"
    CONST = Stage.CONST, 1.0, "Filled a required field that the schema fixes"
    LOCALE = Stage.SCHEMA, 0.95, "Read a number or a date as the policy's locale writes it"
    ALIAS = Stage.SCHEMA, 0.95, "Replaced a key or an enum member by the policy's alias"
    NORMALISER = Stage.SCHEMA, 0.95, "Replaced an invalid value by the policy's normaliser"

    __hash__ = object.__hash__  # Enum's own is written in Python, and each edit is hashed.

    def __init__(self, stage: Stage, confidence: float, meaning: str) -> None:
        self.stage = stage
        self.confidence = confidence
        self.meaning = meaning
        self.label = self.name.lower()
