"""Label files as each tool writes them, of one rust patch in an upright photo of 60 by 40."""

import json

import numpy as np
from PIL import Image

from tests.pictures import encode

SIZE = (60, 40)
BOX = (5, 8, 25, 18)  # The last two are exclusive.
# What a camera does to the upright picture, for each EXIF orientation to undo.
STORING = {2: 0, 3: 3, 4: 1, 5: 5, 6: 2, 7: 6, 8: 4}


def truth(value=2, box=BOX):
    mask = np.zeros(SIZE[::-1], np.uint8)
    mask[box[1] : box[3], box[0] : box[2]] = value
    return mask


def stored(upright, orientation):
    image = Image.fromarray(upright)
    return np.asarray(image.transpose(STORING[orientation]) if orientation > 1 else image)


def photo(orientation=1, format="JPEG", upright=None):
    """White where the patch is."""
    exif = Image.Exif()
    exif[0x0112] = orientation
    upright = np.dstack([truth(255)] * 3) if upright is None else upright
    return encode(stored(upright, orientation), format, exif=exif.tobytes())


def write(root, files):
    for name, content in files.items():
        content = json.dumps(content, ensure_ascii=False) if isinstance(content, dict) else content
        content = encode(content, "PNG") if isinstance(content, np.ndarray) else content
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def corners(left, top, right, bottom):
    return [[left, top], [right, top], [right, bottom], [left, bottom]]


def voc(box=BOX, size=SIZE, name="rust", file="a.jpg"):
    sides = zip(("xmin", "ymin", "xmax", "ymax"), (box[0] + 1, box[1] + 1, *box[2:]), strict=True)
    return (
        f"<annotation><filename>{file}</filename><size><width>{size[0]}</width><height>{size[1]}</height>"
        f"</size><object><name>{name}</name><bndbox>{''.join(f'<{s}>{v}</{s}>' for s, v in sides)}</bndbox>"
        "</object></annotation>"
    )


def labelme(box=BOX, size=SIZE, name="rust", file="a.jpg", **more):
    shape = {"label": name, "shape_type": "polygon", "points": corners(*box[:2], box[2] - 1, box[3] - 1)}
    return {"shapes": [shape], "imagePath": file, "imageWidth": size[0], "imageHeight": size[1], **more}


def coco(box=BOX, size=SIZE, name="rust", file="a.jpg", image=(), **more):
    shape = {"segmentation": [np.ravel(corners(*box)).tolist()], **more}
    return {
        "images": [{"id": 7, "file_name": file, "width": size[0], "height": size[1], **dict(image)}],
        "categories": [{"id": 9, "name": name}],
        "annotations": [{"id": 1, "image_id": 7, "category_id": 9, **shape}],
    }


def via(box=BOX, size=SIZE, name="rust", file="a.jpg", shape=None):
    xs, ys = zip(*corners(*box[:2], box[2] - 1, box[3] - 1), strict=True)
    shape = shape or {"name": "polygon", "all_points_x": xs, "all_points_y": ys}
    region = {"shape_attributes": shape, "region_attributes": {"type": name} if name else {}}
    return {f"{file}123": {"filename": file, "regions": [region]}}


def yolo(box=BOX, size=SIZE):
    first, last = np.reshape(box, (2, 2)) / size
    return "0 {} {} {} {}\n".format(*(first + last) / 2, *(last - first))
