"""A pydantic model as a schema: the rules that its JSON Schema cannot express."""

from collections.abc import Container
from typing import TYPE_CHECKING

from mendgate.schema.explain import MAX_FAULTS
from mendgate.schema.wording import clip, show
from mendgate.values.exact import Json, dumps
from mendgate.values.faults import Fault, FaultKind
from mendgate.values.paths import ABSENT, Path, value_at

if TYPE_CHECKING:
    from pydantic import BaseModel


def model_faults(model: "type[BaseModel]", value: Json) -> list[Fault]:
    """Run the model's validators. What they return is dropped: the value stays as written."""
    from pydantic import ValidationError

    try:
        model.model_validate_json(dumps(value))
    except ValidationError as error:
        details = error.errors(include_url=False, include_input=False, include_context=False)
        failures = [(_path_in(value, detail["loc"]), detail["msg"]) for detail in details]
    except Exception as error:  # A user's validator may raise anything on a value it never met.
        failures = [((), f"a validator raised {type(error).__name__}")]
    else:
        return []
    if len(failures) > MAX_FAULTS:
        failures = [*failures[:MAX_FAULTS], ((), "more faults than are listed")]
    faults: dict[Path, Fault] = {}
    for path, reason in failures:
        rule = clip(reason.removeprefix("Value error, "), 200)
        message = f"found {show(value_at(value, path))}: {rule}"
        allowed = f"a value that passes this check: {rule}"
        faults.setdefault(path, Fault(FaultKind.INVALID, path, message, allowed, by_validator=True))
    return list(faults.values())


def objections(model: "type[BaseModel]", value: Json, unsure: Container[Path]) -> set[Path]:
    """Field validators run even when other fields fail, so salvage can heed them."""
    from pydantic import ValidationError

    try:
        model.model_validate_json(dumps(value))
    except ValidationError as error:
        details = error.errors(include_url=False, include_input=False, include_context=False)
        paths = {
            _path_in(value, detail["loc"]) for detail in details if detail["type"] != "missing"
        }
        return {path for path in paths if path not in unsure}
    except Exception:  # As above. Nothing was checked, so nothing is safe.
        return {()}
    return set()


def _path_in(value: Json, location: Path) -> Path:
    """pydantic's locations also hold the names of union members, which are not in the value."""
    path: list[str | int] = []
    for step in location:
        inner = value_at(value, (step,))
        if inner is not ABSENT:
            path.append(str(step) if isinstance(value, dict) else step)
            value = inner
    return tuple(path)
