"""A call, written in each notation as its chat template would write it."""

from mendgate.values.exact import as_text, dumps


def _json(value):
    return dumps(value).decode()


def _each(form, arguments):
    return "".join(form.format(key, as_text(value)) for key, value in arguments.items())


def _gemma(value):
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{_gemma(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_gemma, value)) + "]"
    return f'<|"|>{value}<|"|>' if isinstance(value, str) else _json(value)


def _python(arguments):
    return ", ".join(f"{key}={_json(value)}" for key, value in arguments.items())


def _yaml(arguments):
    return "".join(f"{key}: {_json(value)}\n" for key, value in arguments.items())


_QWEN = "<parameter={}>\n{}\n</parameter>\n"
_GLM = "<arg_key>{}</arg_key><arg_value>{}</arg_value>"
_LONGCAT = "<longcat_arg_key>{}</longcat_arg_key>\n<longcat_arg_value>{}</longcat_arg_value>\n"
_INVOKE = '<parameter name="{}">{}</parameter>\n'

WRITERS = {
    "mistral": lambda tool, a: f"[TOOL_CALLS]{tool}[ARGS]{_json(a)}",
    "harmony": lambda tool, a: (
        f"<|channel|>commentary to=functions.{tool} <|constrain|>json<|message|>{_json(a)}<|call|>"
    ),
    "deepseek": lambda tool, a: (
        f"<｜tool▁call▁begin｜>{tool}<｜tool▁sep｜>{_json(a)}<｜tool▁call▁end｜>"
    ),
    "kimi": lambda tool, a: (
        f"<|tool_call_begin|>functions.{tool}:0<|tool_call_argument_begin|>{_json(a)}"
        "<|tool_call_end|>"
    ),
    "react": lambda tool, a: f"Action: {tool}\nAction Input: {_json(a)}",
    "qwen": lambda tool, a: (
        f"<tool_call>\n<function={tool}>\n{_each(_QWEN, a)}</function>\n</tool_call>"
    ),
    "glm": lambda tool, a: f"<tool_call>{tool}{_each(_GLM, a)}</tool_call>",
    "longcat": lambda tool, a: (
        f"<longcat_tool_call>{tool}\n{_each(_LONGCAT, a)}</longcat_tool_call>"
    ),
    "phi": lambda tool, a: f'functools[{{"name": "{tool}", "arguments": {_json(a)}}}]',
    "apertus": lambda tool, a: f'<|tools_prefix|>[{{"{tool}": {_json(a)}}}]<|tools_suffix|>',
    "invoke": lambda tool, a: f'<invoke name="{tool}">\n{_each(_INVOKE, a)}</invoke>',
    "gemma": lambda tool, a: f"<|tool_call>call:{tool}{_gemma(a)}<tool_call|>",
    "pythonic": lambda tool, a: f"[{tool}({_python(a)})]",
    "yaml": lambda _, a: f"```yaml\n{_yaml(a)}```",
}
