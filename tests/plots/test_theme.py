"""What every picture has in common."""

import io

import numpy as np
import valuelab as vl
from PIL import Image
from valuelab.plots.theme import png


def test_a_picture_is_an_opaque_card_whose_ink_keeps_off_the_edge():
    figure, ax = vl.figure()
    ax.set(title="Top", xlabel="bottom", ylabel="left")
    picture = Image.open(io.BytesIO(png(figure)))
    assert picture.mode == "RGB"
    inked = np.argwhere(np.asarray(picture.convert("L")) < 255)
    gaps = [*inked.min(axis=0), *(picture.size[::-1] - inked.max(axis=0))]
    assert min(gaps) > 0.1 * figure.dpi
