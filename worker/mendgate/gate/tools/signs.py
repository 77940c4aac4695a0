"""The phrases by which an error's type and message are read. `diagnosis` weighs them.

Each pattern reads a text that `words` has prepared. The proofs are short on purpose: a phrase that
they lack costs a person a look, and one too many could cost a second payment. The doubts only ever
take a proof away, so they may be generous.
"""

import re
from collections.abc import Collection

MOST_READ = 10_000


def any_of(*phrases: str) -> re.Pattern[str]:
    return re.compile("|".join(phrases))


# Proofs that a call was refused before it acted.

NO_CONNECTION_TYPE = re.compile(
    r"""(connection\ refused | gaierror | name\ resolution | unknown\ host | new\ connection
    | (http\ )?connect(\ timeout)? | (net::)?open\ timeout
    | pool\ timeout | endpoint\ connection
    | client\ connector(\ \w+)? | ssl\ cert\ verification | ssl\ handshake)
    (\ error|\ exception)?""",
    re.VERBOSE,
)
"""For the whole type: httpx's ConnectError and ConnectTimeout, aiohttp's ClientConnectorError."""
CONNECT_TIMEOUT = any_of(
    r"timed out\. \(connect timeout",
    r"\bconnect:? (timed? ?out|etimedout)",
    r"\b(tls|ssl) handshake (timed? ?out)",
    r"\bdial tcp [^ ]+ (i/o timeout|connect: connection timed out)",
    r"\btimed? ?out (while |when )?(connecting|trying to connect|establishing)",
)
NO_CONNECTION = any_of(
    r"connection (was )?refused|\beconnrefused\b|actively refused",
    r"name resolution|getaddrinfo|\benotfound\b|\beai again\b|no such host|dns (lookup|resolution)",
    r"name or service not known|nodename nor servname|could not resolve host",
    r"\bdns error|failed to lookup address|failed to open tcp connection",
    r"unable to verify the first certificate|self[ -]signed certificate|pkix path building",
    r"certificate verif(y|ication) failed|(tls|ssl) handshake fail|\bx509: certificate",
    r"failed to establish a new connection|\b(failed to|could not|cannot|unable to) connect to",
    CONNECT_TIMEOUT.pattern,
)
NEVER_FORWARDED = re.compile(
    r"upstream connect error or disconnect/reset before headers\. reset reason: "
    r"(overflow|[\w ]*connection failure, transport failure reason: \w+ connect error)"
)
"""Envoy opens every such 503 with talk of a reset. These reasons come before any request."""
RATE_LIMIT = any_of(
    r"rate[ -]?limit|rate exceeded|too many requests|throttl|\bslow ?down\b|abuse detection",
    r"(request|throughput|bandwidth) (limit )?(exceeded|reached)",
    r"\brequests per (second|minute|hour)",
)
LIMIT_MET = any_of(r"exceed|\bhit\b|reached|too many|throttl|slow ?down|abuse|limited|limit error")
"""Beside RATE_LIMIT, it tells a 400 or 403 that meets a limit from one that only names it."""
UNAVAILABLE = any_of(r"^(service unavailable|overloaded)( error| exception)?\W*$")
PLAIN_TYPE = re.compile(r"|(value |tool )?(error|exception)|model retry")
"""For the whole type: what a tool's own check of its arguments raises."""
ANY_FUNCTIONS = re.compile(r"(illegal )?argument( null| out of range)? (error|exception)")
"""For the whole type: what Java, .NET and Ruby raise about the arguments of any function."""
ABOUT_ARGUMENTS = any_of(
    r"\b(arguments?|param(eter)?s?)\b|bad request|unprocessable",
    r"\bnot provided|please (provide|choose)",
)
"""It proves nothing alone: it shows that a FAULT is about the call, and not about its reply."""

# Signs that a call may have taken effect.

TIMED_OUT = any_of(r"\btimed?[ -]?out\b|\bdeadline exceeded|\be(socket)?timedout\b")
LOST = any_of(
    r"(connection|socket|stream|transport|channel|link) (\w+ ){0,3}"
    r"(reset|abort|lost|clos|drop|broke|terminat|interrupt|ended|removed)",
    r"(lost|closed|closing|dropped|reset|aborted|terminated) (the |a |its )?(connection|stream)",
    r"\breset (by|before|reason)|\bwas reset|\brst stream|\bgoaway\b|disconnect|broken pipe",
    r"\b(hang|hung) up|\beconn(reset|aborted)\b|\bepipe\b|\beof\b|end of (file|stream)|premature",
    r"incomplete (read|chunked|message)|protocol error|chunked encoding|^(read|write) error\b",
    r"\b(error|failed|while) (reading|receiving|writing)|\b(no|empty) (response|reply)",
    r"without (sending )?(a )?response|backend fetch failed|keepalive",
    r"\bmid[ -]?(way|request|stream|call|flight|trans)|\b(half|part) ?way\b",
    r"\b(request|call|payment|it) (was|had been|has been) (forwarded|passed on|relayed|delivered)",
    r"\b(read|write) tcp\b",
)
RAN_OUT = any_of(
    r"\b(message|metadata|response|reply|frame)( \w+){0,2} (larger|exceeds|too (large|big))",
    r"out of memory|\boom\b|(memory|cpu( time)?) limit|exceeded (\w+ )?resource limits",
    r"no space left|disk (is )?full",
)
"""These strike during the work or after it, though gRPC gives them the status of a rate limit."""
BROKE = any_of(
    r"bad gateway|internal (server )?error|^(api )?connection error$",
    r"^\[(internal|unknown|aborted|canceled|data loss)\]",  # Connect RPC's errors are ConnectError.
)
_REPLY = r"(response|reply)\b(?! (format|type|schema|mode|to)\b)"
BAD_REPLY = any_of(
    rf"\b(invalid|malformed|unexpected|bad|unreadable|incomplete|truncated) (\w+ )?{_REPLY}",
    r"\b(in|from|for|(pars|decod|validat|deseriali)\w+|(read|unmarshal)\w*) (the |its )?"
    rf"([\w']+ ){{0,2}}({_REPLY}|answer\b)",
    rf"\b{_REPLY}( \w+)? (is|was|lacks|has no|does|did|failed|validation)\b",
)
UNREADABLE = any_of(
    r"\b(invalid|malformed|unexpected|bad|unreadable|incomplete|truncated) (\w+ )?(result|output)",
    r"\b(in|from|for|pars\w+|decod\w+|read\w*|validat\w+) (the |its )?(\w+ ){0,2}(result|output)\b",
    r"\b(result|output)( \w+)? (is|was|lacks|has no|does|did|failed|validation)\b",
    r"\bline \d+,? column|unmarshal|deseriali[sz]",
)
"""Something could not be read. It may be the reply, unless the status blames the request."""
OWN_BUG = re.compile(
    r"(key|index|attribute|lookup|assertion|null pointer|\w* ?(decode|decoding|parse))"
    r" (error|exception)"
)
"""For the whole type. A tool raises these as easily after its request as before it."""
_DONE = (
    "(charged|created|sent|paid|applied|committed|processed|captured|debited|credited|booked|placed"
    "|submitted|settled|transferred|refunded|executed|completed|accepted|authori[sz]ed|queued|saved)"
)
NOT_DONE = any_of(
    rf"(\bnot|n't|never) (been |be )?({_DONE}|made\b)",
    rf"\b(nothing|no (payment|charge|money|request)s?) (was|were|has been) ({_DONE}|made|taken)",
)
ABOUT_THE_REQUEST = any_of(
    r"\bno (\w+ ){1,3}(was|were) (sent|submitted)",
    r"\bpartial(?= \w+ (is|are) not (supported|allowed|permitted))",
    r"idempotency(?=[ -]key'?( header)? (is )?(required|missing|too long))|missing '?idempotency",
    r"(error|failed) (while )?reading (the )?(request|body)|already in the past",
    r"\bno response (url|uri|format|type)",
    r"\bduplicate (field|param|argument|header|propert)",
    r"(json|body|pars)[^.;]{0,40} (eof|end of (file|stream))\b|\beof while parsing",
)
"""In an argument fault, these only look like signs, unless it names ANOTHER_PARTY."""
ANOTHER_PARTY = any_of(
    r"\b(upstream|downstream|back ?end|gateway|bank|acquirer|issuer|processor|provider|receipt)\b"
)
THIS_ACT = any_of(
    rf"\b(may|might) have (acted|taken effect|gone through|been {_DONE})",
    rf"(?<!not )(?<!n't )\b{_DONE}( (the|an?|to)( \w+){{1,2}})?\W+(but|however|then)\b",
    r"\b(succeeded|successful(ly)?|went through)( \w+){0,3}\W+(but|however|then)\b",
    r"(^|[:;.] )(charged|paid|debited|captured|transferred|refunded|booked) (the|a|an|\W?\d)",
    r"idempoten|\bduplicate|\b(original|identical|same) (request|payment|transaction)",
    r"\b(previous|earlier|prior) (request|attempt|payment)( \w+){0,3} (progress|pending)",
    r"\bis (still |currently )?(being processed|processing)|\b(outcome|state|status) (is )?unknown",
)
"""This very act is done or under way. That counts even against a rate limit or a lock."""
ACTED = any_of(
    THIS_ACT.pattern,
    r"\bafter ([2-9]|\d\d+) (attempts|tries|retries)",
    r"\balready\b|\bpartial(ly)?\b|more than once|\breplay",
    r"\b(may|might) have (?!at (most|least)|no more|only|up to|\d)",
    r"\b(bereits|déjà|già|já|уже|ya (fue|ha|está|se))\b|已经|已支付|既に|すでに",
    r"\b(an?|this|that) [^.;]{1,60} exists\b",
    rf"\b(was|were|(?<!not )been) ({_DONE}|made\b)|\bis (paid|settled|captured|refunded)",
    r"\bsucceeded\b|\bafter (the |it )?(charg|pay|send|commit|captur|writ)",
)
CONVERSION = any_of(
    r"invalid literal for|could not convert|invalid isoformat|does not match format"
)
"""Python's own words for a text that it could not read, which may as well be the reply's."""

# The rest only choose a category.

NO_BALANCE = any_of(
    r"insufficient quota",
    r"\b(balance|credits?|funds)\b[\w ]{0,30}"
    r"\b(used up|too low|exhausted|depleted|empty|spent|not enough|insufficient|run out|zero)",
    r"\b(insufficient|not enough|out of|no|exhausted|used (up )?all)( \w+){0,3}"
    r" (balance|credits?|funds)\b",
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
MAY_PASS = any_of(r"unavailable|overloaded|temporar|try again later|\bbusy\b")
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
    r"^([45]\d\d) [a-z]",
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


def words(text: str | None) -> str:
    """`httpx.ReadTimeout` and `READ_TIMEOUT` both become `read timeout`."""
    text = re.sub(r"^(\w+\.)+(?=[A-Za-z]\w+$)", "", (text or "")[:MOST_READ])
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|_", " ", text).lower()


def without_names(message: str | None, known: Collection[str], faulted: bool) -> tuple[str, bool]:
    """A message's words, and whether it finds fault with one of the `known` arguments.

    The names of arguments at fault are left out, since one may be `timeout` or `permission`.
    `faulted` says that the status has blamed the arguments already.
    """
    text = visible((message or "")[:MOST_READ])
    if not (faulted or FAULT.search(words(text))):
        return words(text), False
    said = {token.lower() for token in re.findall(r"\w+", text)}
    named = said & {name.lower() for name in known}
    names = named | {(m[1] or m[2]).lower() for m in _NAMED_BY_GRAMMAR.finditer(text)}
    names -= _GRAMMAR | _KINDS
    nameless = re.sub(r"\w+", lambda token: "x" if token[0].lower() in names else token[0], text)
    return words(nameless), bool(named)
