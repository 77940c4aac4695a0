"""What the words around an answer say about it: in prose, in a comment, or as a wrapper's name.

These lists can only cause a refusal, so a false alarm costs a retry and never a wrong value.
They are English; docs/mending.md says what that leaves open.
"""

import re

_NEAR = 600
_BEFORE_WORDS = " \t\r\n\0/*#`_>(-.,;:"


def _phrases(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?![ ,.])(?:{'|'.join(patterns)})\b")


_LEFT_OUT = (
    r"omit\w*|truncat\w+|abbreviated|abridged|elided|snip\w*|brevity|left out|not shown",
    r"and so on|to be continued",
)
_INVENTED = (
    r"placeholders?|dummy|fake|ficti\w+|made[ -]up|hypothetical\w*|illustrat\w+|guess\w*",
    r"replace (?:\S+ ){0,6}with",
)
_OMISSION = _phrases(
    *_LEFT_OUT,
    r"etc|(?<!or )more|others|the rest|continue[sd]?|same for|skip\w*|todo|incomplete",
    r"first \w+ (?:of|only)",
)
# Beside a field, "partial refund" or "remaining balance" only describes it.
_MAYBE_OMISSION = _phrases(
    r"other|remain\w+|rest|additional|further|similar\w*|repeat\w*|partial|unchanged|existing",
    r"follows?|like this",
)
_MEMBERS = _phrases(
    r"(?:field|key|item|line|row|record|value|detail|result|list|element|output|answer)s?",
    r"entr(?:y|ies)|propert(?:y|ies)|data|text|content",
)
_DOUBT = _phrases(
    *_INVENTED,
    r"example|sample (?:value|data)|assum\w+|approx\w*|estimat\w+|unknown|unsure|unclear",
    r"not sure|maybe",
    r"^or|or [0-9]\w*|actually|should be|wrong|incorrect|correction",
    r"fixme|tbd|insert|fill in|replace|your",
    r"not (?:given|provided|stated|found|specified|available)|illegible|thousands?|millions?",
)
_REFUSAL = _phrases(
    r"(?:i|we)(?: am| are|'m|'re| was| were)? (?:not able|unable|afraid|sorry(?! for| about))",
    r"i (?:\w+ly )?(?:can ?not|can't|could not|couldn't|won't|will not|must decline)",
    r"we (?:can ?not|can't|could not|couldn't) (?:find|read|access|provide|process|help|extract)",
    r"(?:i|we) (?:do not|don't|did not|didn't) (?:have|know|see|find|receive)",
    r"^(?:sorry(?! for| about)|unable to|cannot|can't|could not)",
    r"as an ai|unfortunately|if you (?:can )?(?:provide|send|share|give)",
    r"(?:not enough|insufficient) (?:information|data|context)",
    r"i(?: must| have to)? (?:refuse|decline)|i(?: am|'m) not going to",
    r"i need (?:you|the \w+ first)",
    r"(?:violates?|against) (?:\w+ ){0,2}(?:polic(?:y|ies)|guidelines)",
    r"no (?:\w+ ){1,2}(?:was|were|has been) (?:provided|attached|supplied|included|shared)",
    r"(?:image|scan|file|document|page|text|input) (?:is|was) "
    r"(?:unreadable|illegible|missing|empty|blank|too \w+)",
    r"(?:not possible|impossible) to (?:determine|extract|read|tell|answer)",
    r"lo siento|no puedo|désolée?|je ne peux|leider|tut mir leid|desculpe|não posso|non posso",
    r"mi dispiace|извините|не могу",
)
_REFUSAL_UNSPACED = re.compile("抱歉|对不起|我无法|我不能|申し訳|できません|죄송")
_EXAMPLE_UNSPACED = re.compile("示例|例如|例子|例えば|サンプル|예시")
_REQUEST = _phrases(r"(?:please|could you|can you) (?:provide|send|share|upload|attach|paste)")
_EXAMPLE = _phrases(
    *_INVENTED,
    r"examples?|for instance|e\.g|sample (?:json|output|response|answer|record|data)|a sample",
    r"(?<!using the )template|such as|mock",
    r"(?:would|might|could|should) (?:look|be|have been)|something like",
    r"(?:format|shape|schema|structure) (?:is|was)|(?:expected|this|following) (?:format|shape)",
    r"(?:is|'s) the (?:format|shape|schema)",
    r"(?:do not|don't|never|not) (?:use|send|return|run|call)",
    r"(?:previous|earlier|old|wrong|incorrect|invalid|rejected) (?:answer|output|value|json|one)"
    r"(?=(?: was)?$)",
    r"(?:draft|first (?:attempt|try|guess)|option (?:1|a|one))$",
    r"you (?:sent|gave|provided|wrote)(?: me)?(?: this| the following| was| is)?$",
    r"(?:input|request) was|looks? like|of the form|typical(?:ly)?|normally|usually",
    r"(?:i|we)(?: would|'d) (?:return|respond|reply|answer|output|send|give|produce)",
    r"if there (?:were|was|had been)|(?:sample|expected|not)$",
    r"ejemplo|exemple|exemplo|esempio|beispiel\w*|voorbeeld|(?:на)?пример",
)
_ANNOUNCED_EXAMPLE = _phrases(r"(?:is|'s) (?:just |only )?an? (?:example|sample|template|mock)")
_TAKEN_BACK = _phrases(
    *_LEFT_OUT,
    *_INVENTED,
    r"actually|correction|corrected|wait|oops|sorry|apolog\w+|mistakes?|typo|scratch that|i meant?",
    r"should (?:\w+ )?(?:be|read|have been)|instead|wrong|incorrect",
    r"ignore|disregard|on second thought",
    r"let me (?:double|re-?check|re-?calc|reconsider|fix|correct|revise|redo|try again)\w*",
    r"make that|change (?:that|the|it)|the correct \w+(?: \w+)? is",
    r"rather than|not (?:the )?(?:real|actual|correct)",
    r"(?:just|only|is) an? (?:example|sample|template)|(?:example|sample) (?:only|values|data)",
    r"only the first|(?:\d+|many|several) more|the rest|(?:update|edit|revised)(?=:)|no(?=, )",
    r"(?:do not|don't|never) (?:use|send|run)|not -?[0-9][0-9.]*",
    r"^(?:or|is (?:not|invalid|the format|how|what))|i(?: would|'d) (?:use|return|send)",
)
_LOADED_NAME = _phrases(
    r"errors?|err|exception|fail\w*|fault|warnings?|refus\w+|reject\w*|invalid|denied|not|no|non",
    r"examples?|samples?|template|schema|format|defaults?|mock|dummy|draft|expected|suggest\w*",
    r"old|previous|prior|before|original|cancel\w*|delete\w*|remove\w*|exclu\w+|missing|unknown",
)
_COURTESY = re.compile(
    r"(?:let me know|feel free|if you(?:'d| would)? (?:like|prefer|need|want))[^.!?;\n0-9]*"
)
_FENCE = re.compile(r"```\w*")
_PARAGRAPH = re.compile(r"\n\s*\n")
_SENTENCE = re.compile(r"[.!?](?<!e\.g.)\s")
_THINKING_FENCE = re.compile(r"```(?:think|thought|reasoning)[^`]*+\Z")
_NUMBER = r"-?[0-9]++(?:[.,][0-9]++)*+"
_NUMBERS = re.compile(_NUMBER)
_RESTATED = re.compile(
    rf"""\b(\w++)["'`*]{{0,3}}+ ?(?::|=|is\b)[ *`$]{{0,4}}+(?:"([^"\n]{{1,80}}+)"|({_NUMBER}))"""
)


def _plain(text: str) -> str:
    """In lower case and from the first word on, so that ^ in a phrase means the first word."""
    return text.lower().replace("’", "'").lstrip(_BEFORE_WORDS)


def admits_omission(comment: str, *, beside_field: bool) -> bool:
    plain = _plain(comment)
    if "..." in comment or "…" in comment or _OMISSION.search(plain):
        return True
    return bool(_MAYBE_OMISSION.search(plain) and (not beside_field or _MEMBERS.search(plain)))


def doubts_value(comment: str) -> bool:
    return "?" in comment or bool(_DOUBT.search(_plain(comment)))


def refuses(prose: str) -> bool:
    """Refusals open or close a passage, so only its two ends are read."""
    if len(prose) > 2 * _NEAR:
        return refuses(prose[:_NEAR]) or refuses(prose[-_NEAR:])
    return bool(_REFUSAL.search(_plain(prose)) or _REFUSAL_UNSPACED.search(prose))


def introduces_example(lead: str) -> bool:
    """Whether the last words before a value present it as something other than the answer."""
    if _THINKING_FENCE.search(lead[-_NEAR:]):
        return True
    near = _FENCE.sub("", _plain(lead[-_NEAR:])).rstrip(" \t\r\n.:`")
    paragraph = _PARAGRAPH.split(near)[-1]
    sentences = _SENTENCE.split(paragraph)
    earlier = sentences[-2] if len(sentences) > 1 else ""
    return bool(
        _EXAMPLE.search(sentences[-1])
        or _EXAMPLE_UNSPACED.search(sentences[-1])
        or _ANNOUNCED_EXAMPLE.search(earlier)
        or _REQUEST.search(f"{earlier}. {sentences[-1]}")
    )


def takes_back(tail: str) -> bool:
    return bool(_TAKEN_BACK.search(_COURTESY.sub("", _plain(tail))))


def contradicts(tail: str, fields: dict[str, object]) -> bool:
    """Whether the prose gives a field another value, as in `so "total": 90` or `total is 90`."""
    for said in _RESTATED.finditer(tail):
        held = fields.get(said[1])
        stated = said[2] or said[3]
        if held is None or isinstance(held, dict | list):
            continue
        if stated.replace(",", "") not in _NUMBERS.findall(str(held).replace(",", "")) and (
            stated != str(held)
        ):
            before = tail[max(0, said.start() - 40) : said.start()]
            if not introduces_example(before):
                return True
    return False


def loaded_name(words: tuple[str, ...]) -> bool:
    """Whether a wrapper's name says something about its content that unwrapping would lose."""
    return bool(_LOADED_NAME.search(" ".join(words)))
