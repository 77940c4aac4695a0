"""Phrases in an error's type and message. They choose a category or add caution, and prove nothing.

Each pattern reads a text that `lower_words` has prepared.
"""

import re
from collections.abc import Collection

MOST_READ = 10_000


def any_of(*phrases: str) -> re.Pattern[str]:
    return re.compile("|".join(phrases))


TIMED_OUT = any_of(r"\btimed?[ -]?out\b|\bdeadline exceeded|\be(socket)?timedout\b")
BROKE = any_of(
    r"(connection|socket|stream|transport) (\w+ ){0,3}(reset|abort|lost|clos|drop|broke|terminat)",
    r"\breset (by|before)|disconnect|broken pipe|\b(hang|hung) up|\be(connreset|pipe|of)\b",
    r"incomplete read|protocol error|chunked encoding|^(read|write|(api )?connection) error$",
    r"bad gateway|internal (server )?error|server error( exception)?$|^(task|operation) cancel",
)
BAD_REPLY = any_of(
    r"\b(invalid|malformed|unexpected|in|from|pars\w+|decod\w+|validat\w+) ([\w']+ ){0,2}"
    r"(response|reply)\b(?! (format|type|schema|mode|to)\b)",
    r"\boutput (schema|validation)|structured content|\bline \d+,? column",
)
OWN_BUG = re.compile(
    r"(key|index|attribute|lookup|assertion|null pointer|\w* ?(decode|decoding|parse))"
    r" (error|exception)"
)
"""For the whole type. A tool raises these as easily after its request as before it."""
_DONE = r"(charged|created|sent|delivered|paid|captured|debited|booked|placed|refunded|succeeded)"
ACTED = any_of(
    rf"\balready (been )?{_DONE}|(?<!not )(?<!n't )\b{_DONE}\W+(but|however|then)\b",
    rf"\b(?P<done>[1-9]\d*) of (?!(?P=done)\b)\d+ (\w+ ){{0,3}}{_DONE}|^idempotency error",
)
RETRIED = any_of(
    r"reached max retries: [1-9]|(attempt count:|number of attempts,) (?!1\b)\d",
    r"(failed |up |\()after (?!1 (attempt|try))[1-9]\d* (attempt|tries|retr)",
    r"(?<!max )\bretry (exhausted|error;)",
)
"""The client had tried by itself, so the error speaks only for its last request."""
OF_A_REPLY = any_of(r"\b(rpc|mcp|tool|apollo|graph ql|fault|response|status)\b")
"""For the type of an error that a peer sent."""
SERVERS_FAULT = any_of(r"(^\W?|(returned|responded with) )5\d\d\b|\bcode = (?!unavailable)")
RATE_LIMIT = any_of(
    r"rate[ -]?limit|rate exceeded|too many requests|throttl|\bslow ?down\b|abuse detection",
    r"(request|throughput|bandwidth) (limit )?(exceeded|reached)",
    r"\b(requests|calls)( per | ?/ ?)(second|minute|hour)|\bthe current minute\b",
)
LIMIT_MET = any_of(r"exceed|\bhit\b|reached|too many|throttl|slow ?down|abuse|limited|limit error")
"""Beside RATE_LIMIT, it tells a 400 or 403 that meets a limit from one that only names it."""
UNAVAILABLE = any_of(
    r"unavailable|overloaded|temporar|try again later|\bbusy\b",
    r"connection (was )?refused|name resolution|no such host|(not|unable to|failed to) connect",
)
NO_BALANCE = any_of(
    r"insufficient quota",
    r"\b(balance|credits?|funds)\b[\w ]{0,30}"
    r"\b(used up|too low|exhausted|depleted|empty|spent|not enough|insufficient|run out|zero)",
    r"\b(insufficient|not enough|out of|no|exhausted|used (up )?all)( \w+){0,3}"
    r" (balance|credits?|funds)\b(?! for the current minute)",
    r"payment required|\b(billing|spend(ing)?) (hard )?(limit|cap)",
    r"余额不足|残高不足|(saldo|solde) insuf|guthaben (\w+ ){0,2}(aufgebraucht|erschöpft)",
)
NO_QUOTA = any_of(
    r"\b(no|out of) quota|quota (\w+ ){0,2}(exhausted|used up|spent)|exceeded your current quota",
    r"\bmonthly (\w+ )?(quota|limit|budget|allowance)|\b(per|this) month|billing (period|cycle)",
)
"""Unless a wait is named: Google words a limit for each minute as OpenAI does a spent quota."""
MONEY = any_of(r"\b(balance|credits?|funds|prepaid|billing|top[ -]up|recharge|arrears|trial)\b")
REFILLS = any_of(r"\bper[ -](second|sec|minute|min|hour)\b|\bretry in \d")
DENIED_AS_400 = any_of(r"access denied|expired token|unrecognized client|api key not valid")
DENIED = any_of(
    r"unauthori[sz]ed|unauthenticated|authentication|forbidden|permission|access denied",
    r"api key|credentials|token (has )?expired|(invalid|expired) token|quota",
)
NO_SUCH_TOOL = any_of(r"unknown tool|not a valid tool|no such tool|tool \S+ not found")
NOT_FOUND = any_of(NO_SUCH_TOOL.pattern, r"not found|does not exist|no such|is not defined")
FAULT = any_of(
    r"\binvalid\b|not (a )?valid|validation error|bad request|unprocessable|\b(must|should) be\b",
    r"\bmissing\b|not provided|\bno [\w ]{1,40} provided|is required|required field",
    r"\bmust (not|have)\b|cannot be (empty|negative|null)|\bexpected [\w ]{1,30},? (got|received)",
    r"\bis not an? (integer|number|string|boolean|list|array|object)",
    r"field required|out of range|(unknown|unexpected|unrecogni[sz]ed) (keyword )?(arg|param)",
)
STATUS = any_of(
    r"\b(?:http(?:/[\d.]+)?|status(?: code)?|error(?: code)?)\W{1,3}(-32\d{3}|[2-5]\d\d)\b",
    r"^\[?([45]\d\d)\]? [a-z:]",
)

_NAMED_BY_GRAMMAR = re.compile(
    r"""
    # Missing required argument: 'timeout'
    \b(?:argument|param(?:eter)?|field|property|option|value\ (?:for|of))s?:?\ ['"`]?(\w+)
    # "quota" must be a number. permission is required.
    | (?:^|[:;.]\ )(?:the\ )?['"`]?(?!authenticat|authori[sz]at|credential)(\w+)['"`]?
      (?::|\ argument|\ parameter|\ field)?
      \ (?:must|should\ be|cannot\ be|expected|field\ required
          | exceeds\ (?:the\ )?max | is\ too\ (?:large|small|high|low)
          | is\ (?:missing|invalid|not\ (?:valid|an?\b)|required(?!\ to)))
    """,
    re.VERBOSE | re.IGNORECASE,
)
ADDRESS = re.compile(r"""(?:https?:/|(?<=url: ))/[^\s"'<>]+""")
_GRAMMAR = frozenset(("is", "are", "for", "must", "should", "not", "required", "missing"))
_KINDS = frozenset(("response", "reply", "result", "output", "argument", "parameter", "field"))


_PAGE = re.compile(r"<(!doctype html|html)\b", re.IGNORECASE)
_UNSEEN = re.compile(
    r"<(script|style)\b.*?(</\1>|$)|</?[a-z!][^<>]*(>|$)", re.IGNORECASE | re.DOTALL
)


def visible(text: str) -> str:
    """An error page without its markup, where `reset.css` and `setTimeout` would read as signs."""
    page = _PAGE.search(text)
    return text[: page.start()] + _UNSEEN.sub(" ", text[page.start() :]) if page else text


def lower_words(text: str | None) -> str:
    """`httpx.ReadTimeout` and `READ_TIMEOUT` both become `read timeout`."""
    text = re.sub(r"^(\w+\.)+(?=[A-Za-z]\w+$)", "", (text or "")[:MOST_READ])
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|_", " ", text).lower()


def without_names(message: str | None, known: Collection[str], faulted: bool) -> str:
    """A message's words without addresses and the arguments at fault, which may be `timeout`.

    `faulted` says that the status has blamed the arguments already.
    """
    text = ADDRESS.sub("", visible((message or "")[:MOST_READ]))
    if not (faulted or FAULT.search(lower_words(text))):
        return lower_words(text)
    said = {token.lower() for token in re.findall(r"\w+", text)}
    named = said & {name.lower() for name in known}
    names = named | {(m[1] or m[2]).lower() for m in _NAMED_BY_GRAMMAR.finditer(text)}
    names -= _GRAMMAR | _KINDS
    nameless = re.sub(r"\w+", lambda token: "x" if token[0].lower() in names else token[0], text)
    return lower_words(nameless)
