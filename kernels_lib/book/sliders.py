"""Figures that move: frames drawn by matplotlib behind one range input, with no server."""

import base64
import io
from collections.abc import Callable, Iterable
from html import escape
from typing import Any

import matplotlib.pyplot as plt
from IPython.display import display
from matplotlib.figure import Figure

_SHOW_FRAME = (
    "const box = this.closest('.slider'), frames = box.querySelectorAll('img');"
    "frames.forEach((frame, i) => frame.style.display = i == this.value ? 'block' : 'none');"
    "const text = frames[this.value].title;"
    "box.querySelector('.slider-value').textContent = text;"
    "this.setAttribute('aria-valuetext', text);"
)
# Until a cell has been run, JupyterLab disables its input and strips every `hidden` attribute.
_UNTRUSTED_HINT = "<p hidden><em>Run the notebook to move this slider.</em></p>"


def _encode(figure: Figure, **options: Any) -> str:
    buffer = io.BytesIO()
    figure.savefig(buffer, **options)
    return base64.b64encode(buffer.getvalue()).decode()


def _copy_layout(figure: Figure, still: Figure) -> None:
    limits = [[(ax.get_xlim(), ax.get_ylim()) for ax in each.axes] for each in (figure, still)]
    if limits[0] != limits[1]:
        raise ValueError("the axes move between frames; set xlim and ylim in draw")
    figure.set_size_inches(*still.get_size_inches())
    figure.set_layout_engine("none")
    for ax, model in zip(figure.axes, still.axes, strict=True):
        ax.set_position(model.get_position(original=True))


def slider[Value](
    draw: Callable[[Value], Figure],
    values: Iterable[Value],
    *,
    label: str,
    alt: str,
    start: int = 0,
) -> None:
    """Display ``draw(value)`` for each value, one at a time, behind a slider.

    Parameters
    ----------
    draw : callable
        Returns a new figure, with the same axis limits for every value. Print has no slider,
        so the figure should name the value in a title.
    values : iterable
        The slider's positions.
    label : str
        A format string for the text beside the slider, such as ``"λ = {:.3g}"``.
    alt : str
        What to see as the slider moves, for readers who cannot see it.
    start : int
        The index of the first frame shown, which is also the still in print.
    """
    positions = list(values)
    start = range(len(positions))[start]
    texts = [escape(label.format(value)) for value in positions]
    still = draw(positions[start])
    plt.close(still)
    png = _encode(still, format="png")
    frames = []
    for i, value in enumerate(positions):
        figure = draw(value)
        plt.close(figure)
        _copy_layout(figure, still)
        webp = _encode(figure, format="webp", dpi="figure", pil_kwargs={"quality": 70, "method": 2})
        frames.append(
            f'<img alt="{escape(alt)} ({texts[i]})" title="{texts[i]}"'
            f' style="display: {"block" if i == start else "none"}"'
            f' src="data:image/webp;base64,{webp}">'
        )
    html = (
        f'<div class="slider">{"".join(frames)}'
        '<label style="display: flex; gap: 1em; align-items: center; max-width: 36em">'
        f'<input type="range" min="0" max="{len(frames) - 1}" value="{start}" autocomplete="off"'
        " data-lm-suppress-shortcuts"  # or JupyterLab takes the arrow keys for itself
        f' aria-valuetext="{texts[start]}" style="flex: 0 0 55%" oninput="{_SHOW_FRAME}">'
        f'<span class="slider-value">{texts[start]}</span></label>{_UNTRUSTED_HINT}</div>'
    )
    display({"text/html": html, "image/png": png, "text/plain": alt}, raw=True)
