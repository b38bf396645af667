"""Write images of many kinds to a folder, and print Pillow's view of each: pillow.py FOLDER.

The view is upright RGB on white, with the short side resized to 32 and the middle 24 by 24 cut out,
as three planes.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

noise = np.random.default_rng(0).integers(0, 256, (6, 9, 4), dtype=np.uint8)
rgba = Image.fromarray(noise).resize((61, 43), Image.Resampling.BICUBIC)
rgb = rgba.convert("RGB")
turned = Image.Exif()
turned[0x0112] = 6

kinds: dict[str, tuple[Image.Image, dict[str, Any]]] = {
    "420.jpg": (rgb, {}),
    "422.jpg": (rgb, {"subsampling": 1}),
    "444.jpg": (rgb, {"subsampling": 0, "progressive": True}),
    "small.jpg": (rgb.resize((9, 7)), {}),
    "grey.jpg": (rgb.convert("L"), {}),
    "cmyk.jpg": (Image.frombytes("CMYK", rgba.size, rgba.tobytes()), {}),
    "turned.jpg": (rgb, {"exif": turned}),
    "alpha.png": (rgba, {}),
    "grey-alpha.png": (rgba.convert("LA"), {}),
    "one-bit.png": (rgb.convert("1"), {}),
    "palette.png": (rgb.quantize(16), {"transparency": 3}),
    "turned.png": (rgb, {"exif": turned}),
    "clear.gif": (rgb.quantize(16), {"transparency": 3}),
    "moving.gif": (rgb, {"save_all": True, "append_images": [ImageOps.flip(rgb)]}),
    "lossy.webp": (rgb, {}),
    "lossless.webp": (rgba, {"lossless": True, "exact": True}),
    "alpha.webp": (rgba, {}),
    "turned.webp": (rgb, {"exif": turned}),
    "plain.bmp": (rgb, {}),
    "plain.tiff": (rgb, {}),
    "alpha.tiff": (rgba, {}),
    "group3.tiff": (rgb.convert("1"), {"compression": "group3"}),
    "group4.tiff": (rgb.convert("1"), {"compression": "group4"}),
    "group4-white-is-zero.tiff": (
        rgb.convert("1"),
        {"compression": "group4", "tiffinfo": {262: 0}},
    ),
    "restart-rows.jpg": (rgb, {"progressive": True, "restart_marker_rows": 1}),
    "restart-422.jpg": (rgb, {"progressive": True, "restart_marker_blocks": 3, "subsampling": 1}),
    "restart-sequential.jpg": (rgb, {"restart_marker_blocks": 1}),
}
views = {}
for name, (image, options) in kinds.items():
    path = Path(sys.argv[1]) / name
    image.save(path, **options)
    drawing = ImageOps.exif_transpose(Image.open(path)).convert("RGBA")
    white = Image.new("RGBA", drawing.size, "white")
    upright = Image.alpha_composite(white, drawing).convert("RGB")
    width, height = (side * 32 // min(upright.size) for side in upright.size)
    pixels = np.asarray(upright.resize((width, height), Image.Resampling.BICUBIC))
    top, left = (height - 24) // 2, (width - 24) // 2
    views[name] = pixels[top : top + 24, left : left + 24].transpose(2, 0, 1).ravel().tolist()
print(json.dumps(views))
