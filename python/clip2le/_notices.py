"""The command's notes and errors, in Python's words."""

import inspect
import re
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any


class Clip2leWarning(UserWarning):
    """The result may be poor or wrong."""


class Clip2leNote(Clip2leWarning):
    """Something was filled, guessed or left out."""


@dataclass(frozen=True)
class Note:
    """A remark on the data or on a fit.

    Tell notes apart by `kind`, since `text` may change. `warning` is true if the result may be
    poor or wrong.
    """

    kind: str
    text: str
    warning: bool = False

    def __str__(self) -> str:
        return self.text


# Nearly every fit has notes of these kinds. Unless they warn, they are only kept in `notes_`.
_ROUTINE_KINDS = frozenset(
    {"ballots", "block-weights", "codes-unused", "encoded", "fitted-rows", "labels", "sharpness"}
    | {"not-in-model"}
)

#: Notes of this kind concern only `prevalence_`, which issues them when it is read.
PREVALENCE = "prevalence"

# Errors of any other kind are about the data or an argument.
_EXCEPTIONS: dict[str, type[Exception]] = {
    "not-found": FileNotFoundError,
    "too-large": MemoryError,
    "diverged": FloatingPointError,
    "interrupted": InterruptedError,
    "failed": RuntimeError,
    "internal-fault": RuntimeError,
}

# Flags that say how to read or write a file. The package writes the files, so they are its affair.
FILE_FLAGS = frozenset(
    {"annotator-columns", "features", "id", "labels", "labels-file", "output", "save", "sheet"}
    | {"annotators", "ask-next", "json", "progress", "quiet", "report", "suspects"}
    | {"cleaned", "cleaned-ids-only", "prevalence"}
)
FIT_ARGUMENTS = frozenset({"known", "pred_probs", "verified", "votes"})
_COLUMN_ARGUMENTS = frozenset({"categorical", "image", "text"})
_RENAMED = {
    "param": "method_params",
    "predictions": "pred_probs",
    "seed": "random_state",
    "threads": "n_jobs",
}

# A command in backticks is for the shell, and keeps its flags.
_FLAG = re.compile(r'`[^`]*`|(?<![\w-])--([a-z][a-z-]*[a-z])|"--([a-z][a-z-]*[a-z])"')


@dataclass(frozen=True)
class Wording:
    """Turns the command's events into notes and exceptions that name Python's arguments."""

    #: The caller's own arguments. Any other flag is reached through `options`, if it has that.
    arguments: frozenset[str] = frozenset()

    def note(self, event: Mapping[str, Any], folder: Path) -> Note:
        return Note(event["kind"], self._text(event, folder), event.get("warning", False))

    def exception(self, event: Mapping[str, Any], folder: Path) -> Exception:
        return _EXCEPTIONS.get(event["kind"], ValueError)(self._text(event, folder))

    def _text(self, event: Mapping[str, Any], folder: Path) -> str:
        # Each temporary file is named after the argument that it holds.
        text = re.sub(re.escape(str(folder)) + r"[/\\](\w+)\.\w+", r"\1", event["text"])
        text = re.sub(r"^(\w+): the file ", r"\1 ", text)
        text = _FLAG.sub(self._rename, text)
        for name in self.arguments:
            text = text.replace(name.replace("_", "-"), name)
        advice = [self._spell(s["name"], s.get("value", "")) for s in event.get("try", ())]
        if any(advice):
            text += "; try " + " or ".join(filter(None, advice))
        return text

    def _rename(self, found: re.Match[str]) -> str:
        flag = found[1] or found[2]
        return self._name(flag) if flag else found[0]

    def _name(self, flag: str) -> str:
        if flag == "no-recode":
            return "recode=False"
        return _RENAMED.get(flag, flag.replace("-", "_"))

    def _spell(self, flag: str, value: str) -> str:
        """Return an option as the caller would write it, or "" if it cannot."""
        if flag == "annotator-columns":  # such columns are given as the votes
            flag = "votes"
        name = self._name(flag)
        if flag in FILE_FLAGS:
            return ""
        if flag == "no-recode":
            return name if "recode" in self.arguments else ""
        if name in FIT_ARGUMENTS:
            return f"fit(..., {name}=...)" if name in self.arguments else ""
        if name in self.arguments:
            return f"{name}={_literal(name, value)}"
        if "options" in self.arguments:
            is_switch = flag.startswith("no-") and not value
            return f"options={{{name!r}: {True if is_switch else _literal(name, value)}}}"
        return ""


def _literal(name: str, value: str) -> str:
    if not value:
        return "..."
    if name in _COLUMN_ARGUMENTS:
        return repr(value.split(","))
    if name == "method_params":
        setting, _, value = value.partition("=")
        return f"{{{setting!r}: {_literal(setting, value)}}}"
    return value if re.fullmatch(r"-?\d+(\.\d+)?(e-?\d+)?", value) else repr(value)


def warn(notes: Iterable[Note]) -> None:
    """Issue notes as warnings, which point at the first caller outside this package."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").split(".")[0] in ("clip2le", "contextlib"):
        level, frame = level + 1, frame.f_back
    for note in notes:
        if note.kind == PREVALENCE:
            continue
        if note.warning:
            warnings.warn(note.text, Clip2leWarning, stacklevel=level)
        elif note.kind not in _ROUTINE_KINDS:
            warnings.warn(note.text, Clip2leNote, stacklevel=level)
