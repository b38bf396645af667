"""The HTML page of a fit."""

import html
from dataclasses import dataclass, field

from ._model import StrPath, write_whole


@dataclass(frozen=True)
class Report:
    """A page to review a fit in. A notebook shows it, and `save` writes it for a browser."""

    html: str = field(repr=False)

    def save(self, path: StrPath) -> None:
        write_whole(path, self.html.encode())

    def _repr_html_(self) -> str:
        # In a frame, the page's styles and the notebook's leave each other alone.
        style = "width:100%;height:40em;border:0;resize:vertical;background:white"
        # Without a base of its own, a link in the contents would load the notebook into the frame.
        page = html.escape(self.html.replace("<head>", '<head><base href="about:srcdoc">', 1))
        return f'<iframe title="clip2le report" sandbox style="{style}" srcdoc="{page}"></iframe>'
