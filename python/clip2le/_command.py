"""Runs the command in a child process, on files in a temporary folder."""

import json
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import _binary
from ._notices import Note, Wording
from ._progress import Progress

#: Flags by their names in Python. None and False leave a flag out, and a list repeats it.
Flags = Mapping[str, Any]

# The command gives itself a second to tidy up after a signal, and another to exit.
_SECONDS_TO_STOP = 3


@dataclass
class Job:
    """One or more runs of the command that share a folder."""

    folder: Path
    wording: Wording
    progress: bool | None
    notes: list[Note] = field(default_factory=list)
    #: Where a review serves its page, once it does.
    address: str | None = None

    def run(self, *operands: str | Path, flags: Flags) -> dict[str, Any]:
        """Run the command to its end, and return its summary."""
        words = [_binary.path(), *map(str, operands), *_spell(flags), "--json", "--progress=json"]
        summary = self.folder / "summary.json"
        with summary.open("wb") as stdout:
            child = subprocess.Popen(
                words,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=subprocess.PIPE,
                env=_binary.environment() | {"TMPDIR": str(self.folder)},
                encoding="utf-8",
                errors="replace",
            )
        with child:
            try:
                self._follow(child)
            finally:
                _stop(child)
        result: dict[str, Any] = json.loads(summary.read_bytes())
        return result

    def _follow(self, child: "subprocess.Popen[str]") -> None:
        """Handle the child's events until it ends, and raise its error if it fails."""
        bar = Progress(self.progress)
        error: Exception | None = None
        stray: list[str] = []
        try:
            for line in child.stderr or ():
                match event := _parse(line):
                    case {"event": "step"}:
                        bar.step(event["stage"], event["done"], event["total"])
                    case {"event": "note", "kind": "running"}:
                        bar.say(event["text"])
                    case {"event": "note"}:
                        self.notes.append(self.wording.note(event, self.folder))
                    case {"event": "address"}:
                        bar.close()
                        self.address = event["address"]
                        print(f"The review is at {self.address} until you finish it.", flush=True)
                    case {"event": "error"}:
                        error = self.wording.exception(event, self.folder)
                    case _:
                        stray.append(line)
        finally:
            bar.close()
        if child.wait() != 0:
            raise error or self._crash(child.returncode, "".join(stray))

    def _crash(self, status: int, output: str) -> Exception:
        """Explain a run that ended without an error event."""
        if status == -9:
            return RuntimeError("clip2le was killed, most likely because memory ran out")
        if output.startswith("clip2le: "):  # a flag was refused before --progress was read
            text = output.removeprefix("clip2le: ").strip()
            return self.wording.exception({"kind": "bad-option", "text": text}, self.folder)
        return RuntimeError(f"clip2le ended with status {status}\n{output}".strip())


@contextmanager
def open_job(wording: Wording, progress: bool | None) -> Iterator[Job]:
    """Give a job whose files are removed however it ends."""
    with tempfile.TemporaryDirectory(prefix="clip2le-") as folder:
        yield Job(Path(folder), wording, progress)


def _spell(flags: Flags) -> Iterator[str]:
    for name, value in flags.items():
        for item in value if isinstance(value, list) else [value]:
            if item is not None and item is not False:
                yield f"--{name.replace('_', '-')}={item}"


def _parse(line: str) -> Any:
    try:
        return json.loads(line)
    except json.JSONDecodeError:
        return None


def _stop(child: "subprocess.Popen[str]") -> None:
    """End the child if it is still running, as after Ctrl-C."""
    child.terminate()
    try:
        child.wait(_SECONDS_TO_STOP)
    except subprocess.TimeoutExpired:
        pass
    finally:
        child.kill()
        child.wait()
