"""Whether a 503 or UNAVAILABLE is plain, and so a refusal.

Proxies and gRPC clients also give that status to a request that they had passed on, and there is
no end to the ways of saying so. So a message is read for its kind. A plain one gives a state of the
service. One that tells of an event, the connection or the outcome, or cannot be read, is not plain.
"""

import re

from mendgate.gate.tools import signs
from mendgate.gate.tools.signs import any_of

_NO_PROSE = any_of(
    r" \[cut from \d+ bytes\]$",
    r"\"\w+\": ?(?!true| )|'\w+': ?(?!True| )",  # A key, unless it is a flag that is set.
    r"\b\w+://[^\s\"']*|(?<!\w)/[\w/.-]+|\b[\w-]{1,63}(\.[a-z\d-]+)+\b",  # An address.
    r"^HTTP \d+( from [\w.-]+)?:?",
    r"\b[A-Za-z]*\d[A-Za-z\d]*\b|\b[A-Za-z]{30,}",  # An id.
)
_TAKES_NO_CALLS = any_of(
    r"\bunavailab|(\bnot?|n't) (\w+ ){0,3}(available|ready|healthy|reachable|accepting|serving)",
    r"\b(is|are) (\w+ly )?(down|offline)\b|unreachable|unhealthy|downtime|outage|maint[ea]",
    r"\b(re)?(upgrad|deploy|migrat|initiali[sz]|drain|load|boot|warm|start)(ing|ment)",
    r"\b(upgrade|startup|read[ -]only|paused|disabled|suspended)\b|\bno (\w+ )?(members|hosts)",
    r"over ?load\w*|\bbusy\b|capacity|too many|\b(high|heavy) (load|demand|traffic)|\bfull\b",
    r"exhausted|saturated|circuit|\b(limit|quota|connections) (\w+ )?(reached|exceeded)",
    r"wartung|manteni|manuten|onderhoud|nicht verfügbar|(in|no |non )dispon",
    r"überlastet|surcharg|sobrecarga|недоступ|维护|不可用|繁忙|メンテナンス",
    signs.NO_CONNECTION.pattern,
    signs.RATE_LIMIT.pattern,
)
_CUT = any_of(
    # The connection, or the process at its other end, ended.
    r"\b(reset|closing|lost|terminat|dropp|abort|interrupt|broke|died|crash|cancell?ing)",
    r"(?<!is )(?<!are )(?<!rily )\bclosed(?! for (\w+ )?(maint|upgrade|night))",
    r"\bi/?o (error|exception)|recvmsg|sendmsg|\bpings?\b|\bpanic|\bseg\w* ?fault",
    r"shutdown now|leader(ship)? change|\b(read|write|receive|send) (error|fail)",
    # Someone waited for an answer, so the request had gone on.
    r"(\bnot|n't|\bno|never|stopped|failed to|wait\w* for) (\w+ ){0,2}(respon[ds]|repl[yi]|answer)",
    r"unresponsive|\btimely\b|\bin time\b|too (long|slow)|zero size|unexpected end",
    r"zeitüberschreitung|délai (d.attente|dépassé)|tiempo de espera|tempo limite|超时|タイムアウト",
    # The service's own code ran.
    r"application error|(lambda|edge|cloud ?front) function|\b(unhandled|uncaught)\b",
    r"\b(is|still|remains) (pending|processing|running|under ?way|on its way)",
    signs.RAN_OUT.pattern,
)
_EVENT = any_of(
    r"\b(\w{3,}ed|went|gone|cut|fell|hung|sent|took|got|gave|left|quit|shut|torn|became)\b",
    r"\b(while|after) \w+ing\b|\bduring\b|\bin[ -](flight|transit)\b",
)
"""Something happened to this call: "the link was severed", "down after accepting the order"."""
_NO_EVENT = any_of(
    r"\b(is|are) (\w+ly )?(being \w+ed|closed|locked|stopped|\w+ off)",
    r"\bclosed for\b|went wrong",
    r"\b(reject|refus|declin|deni|block|turn|exceed|limit|degrad|schedul|plann|estimat)ed\b",
    r"\b(fail|occurr|return|respond|request|(un)?expect|generat|power|reserv|caus|encounter)ed\b",
    r"\b(proceed|speed)\b|\bnot (\w+ )?(finished|started|enabled|configured|initiali[sz]ed)",
    r"during (\w+ ){0,3}(maint|upgrade|deploy|migration|window|hours)",
    signs.NOT_DONE.pattern,
)
_OUTCOME = any_of(
    r"\b(outcome|results?|ack|acknowledg\w+|(un)?confirm\w*|(status|state) of)\b",
    r"\b(uncertain|unclear|indeterminate|whether|in doubt|not (yet )?known)\b",
)
_CONNECTION = any_of(
    r"\b(conne[cx]|conex|conness|verbind|socket|stream|link|channel|transport|tunnel|session|pipe)",
    r"\b(upstream|downstream|back ?end|origin\b|peer|remote host|worker|tcp|ssl|tls)",
)
_FOREIGN = re.compile(r"[^\W\d_a-z]|\b(der|das|wurde|nicht|le|la|el|il|het|werd)\b")
_LATER = any_of(r"später|plus tard|réessay|más tarde|mais tarde|più tardi|позже|稍后|しばらく")
_ENGLISH = any_of(
    r"\b(the|it|is|are|not?|for|from|with|to|of|at|and|we|our|please|sorry|under|try|retry|back)\b",
    r"\b(error|service|request|failed|down|off\w*|temporar\w+|later|unknown|something)\b",
    r"\b(limit|queue|health)\b",
)


def is_plain(error_type: str, message: str, *, waits: bool) -> bool:
    """`waits` says that it named a time to come back."""
    prose = _NO_PROSE.sub(" ", signs.visible(message))
    text = signs.NEVER_FORWARDED.sub("unavailable", signs.words(prose))
    if _CUT.search(error_type) or any(map(_tells_of_more, re.split(r"[.,;!?\n。\uff0c]", text))):
        return False
    understood = any(sign.search(text) for sign in (_TAKES_NO_CALLS, _LATER, _ENGLISH))
    return waits or understood or not re.search(r"\w\w+\W+\w\w", text)


def _tells_of_more(clause: str) -> bool:
    told = _TAKES_NO_CALLS.sub(" ", _NO_EVENT.sub(" ", clause))
    if _CUT.search(clause) or _OUTCOME.search(clause) or _EVENT.search(told):
        return True
    unread = _FOREIGN.search(clause) and not _LATER.search(clause)
    return bool(unread or _CONNECTION.search(clause)) and not _TAKES_NO_CALLS.search(clause)
