import base64
import json

import cv2
import numpy as np
import pytest
from PIL import Image

from ml.errors import InputError
from ml.kinds import IGNORE, Kind
from ml.labels import labelled_in
from ml.labels.voc import boxes_in
from tests.labelled import BOX, coco, corners, labelme, photo, stored, truth, via, voc, write, yolo
from tests.pictures import encode

PHOTO = photo()
FILES = {"a.xml": voc, "a.json": labelme, "coco.json": coco, "via.json": via}


@pytest.fixture
def one(tmp_path):
    def read(files):
        (picture,) = labelled_in(write(tmp_path, {"a.jpg": PHOTO, **files}))
        return picture

    return read


def assert_marks_the_patch(picture):
    pixels, mask = picture.read()
    assert np.array_equal(mask, truth()) and np.array_equal(pixels[..., 0] > 127, mask > 0)
    ((kind, (ring,)),) = picture.instances()
    assert kind == Kind.CORROSION and picture.kinds == {kind}
    assert sorted(ring.tolist()) == sorted(corners(5, 8, 24, 17))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", FILES)
def test_each_format_finds_its_photo_from_another_machines_path(tmp_path, name, encoding):
    content = FILES[name](name="RUST", file="D:\\Brücken\\Süd\\Brückenträger.jpg")
    text = content if name == "a.xml" else json.dumps(content, ensure_ascii=False, indent=1)
    saved = text.replace("\n", "\r\n").encode(encoding)
    write(tmp_path, {"Photos/BRU\u0308CKENTRÄGER.JPG": PHOTO, f"Annotations/{name.upper()}": saved})
    (picture,) = labelled_in(tmp_path, "site")
    assert_marks_the_patch(picture)
    assert (picture.source, picture.boxes_only) == ("site", name == "a.xml")


def as_stored(orientation):
    mask = stored(truth(), orientation)
    left, top, width, height = cv2.boundingRect(mask)
    return {"box": (left, top, left + width, top + height), "size": mask.shape[::-1]}


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("name", [*FILES, "a.txt"])
def test_labels_of_the_upright_photo(one, name, orientation):
    labels = FILES.get(name, yolo)()
    assert_marks_the_patch(one({"a.jpg": photo(orientation), name: labels, "classes.txt": "rust"}))


@pytest.mark.parametrize("orientation", range(5, 9))
@pytest.mark.parametrize("name", ["a.xml", "a.json", "coco.json"])
def test_a_recorded_size_shows_labels_to_be_of_the_stored_photo(one, name, orientation):
    assert_marks_the_patch(one({"a.jpg": photo(orientation), name: FILES[name](**as_stored(orientation))}))


@pytest.mark.parametrize("format", ["PNG", "WEBP", "TIFF"])
def test_other_kinds_of_picture_are_turned_too(one, format):
    assert_marks_the_patch(one({"a.jpg": photo(6, format), "a.xml": voc(**as_stored(6))}))


@pytest.mark.parametrize("orientation", [2, 3, 4])
def test_where_size_cannot_tell_the_tool_or_the_other_photos_do(tmp_path, orientation):
    annotator = coco(**as_stored(orientation), image={"dataset_id": 1})
    write(tmp_path / "tool", {"a.jpg": photo(orientation), "coco.json": annotator})
    files = {"a.jpg": photo(orientation), "a.xml": voc(**as_stored(orientation))}
    write(tmp_path / "others", files | {"b.jpg": photo(6), "b.xml": voc(**as_stored(6))})
    for folder in ("tool", "others"):
        assert_marks_the_patch(labelled_in(tmp_path / folder)[0])


def test_via_records_no_size_but_its_shapes_may_fit_only_the_stored_photo(one):
    assert_marks_the_patch(one({"a.jpg": photo(6), "via.json": via(**as_stored(6))}))


def test_labelme_may_hold_the_only_copy_of_its_photo(tmp_path):
    held = labelme(file="b.jpg", imageData=base64.b64encode(PHOTO).decode())
    write(tmp_path, {"renamed.json": held, "b.jpg": photo(upright=truth(0))})
    assert_marks_the_patch(*labelled_in(tmp_path))


BITMAP = base64.b64encode(encode(Image.fromarray(np.tri(10, dtype=bool)), "PNG")).decode()


@pytest.mark.parametrize(
    ("shape", "points", "box", "area"),
    [
        ("rectangle", [[24.6, 17.2], [5.3, 8.9]], (5, 8, 20, 10), 200),
        ("oriented_rectangle", [[20, 10], [30, 20], [20, 30], [10, 20]], (10, 10, 21, 21), 221),
        ("circle", [[30, 20], [36, 28]], (20, 10, 20, 20), 314),
        ("line", [[10, 20], [40, 20]], (5, 15, 40, 10), 378),
        ("linestrip", [[10, 10], [40, 10], [40, 30]], (5, 5, 40, 30), 573),
        ("point", [[10, 20]], (5, 15, 10, 10), 78),
        ("points", [[10, 20], [30, 20]], (5, 15, 30, 10), 157),
        ("mask", [[7, 9], [16, 18]], (7, 9, 10, 10), 55),
        ("polygon", [[-9, -9], [9, -9], [9, 9], [-9, 9]], (0, 0, 10, 10), 100),
    ],
)
def test_every_labelme_shape(one, shape, points, box, area):
    drawn = {"label": "crack", "shape_type": shape, "points": points, "mask": BITMAP}
    mask = one({"a.json": labelme(shapes=[drawn])}).read()[1]
    assert cv2.boundingRect(mask) == box and int(mask.sum()) == pytest.approx(area, rel=0.03)


@pytest.mark.parametrize(
    ("shape", "box"),
    [
        ({"name": "rect", "x": 5, "y": 8, "width": 20, "height": 10}, (5, 8, 20, 10)),
        ({"name": "circle", "cx": 30, "cy": 20, "r": 10}, (20, 10, 20, 20)),
        ({"name": "ellipse", "cx": 30, "cy": 20, "rx": 10, "ry": 5, "theta": 1.571}, (25, 10, 10, 20)),
        ({"name": "polyline", "all_points_x": [10, 40], "all_points_y": [20, 20]}, (5, 15, 40, 10)),
        ({"name": "point", "cx": 10, "cy": 20}, (5, 15, 10, 10)),
    ],
)
def test_every_via_shape_in_a_project_file(one, shape, box):
    project = {"_via_settings": {}, "_via_img_metadata": via(shape=shape, name={"old": True, "Rust": True})}
    assert cv2.boundingRect(one({"via.json": project}).read()[1]) == box


def test_labelme_groups_holes_and_overlaps(one):
    def shape(label, *box, **more):
        return {"label": label, "points": corners(*box), **more}

    shapes = [
        shape("crack", 0, 5, 59, 5, group_id=1),
        shape("crack", 0, 35, 59, 35, group_id=1),
        shape("spall", 0, 0, 29, 29),
        shape("_background_", 10, 10, 19, 19),
        shape("__ignore__", 50, 10, 54, 14),
        shape("rust", 40, 20, 44, 24, shape_type="rectangle"),
    ]
    picture = one({"a.json": labelme(shapes=shapes)})
    assert [(kind, len(rings)) for kind, rings in picture.instances()] == [(1, 2), (3, 2), (2, 1)]
    mask = picture.read()[1]
    assert [(mask == value).sum() for value in (1, 2, 3, IGNORE)] == [120, 0, 900 - 100 - 30, 50]


def test_coco_boxes_and_run_lengths(one):
    boxed = one({"coco.json": coco(segmentation=[], bbox=[5, 8, 20, 10])})
    assert_marks_the_patch(boxed)
    runs = {"size": [40, 60], "counts": [208, *[10, 30] * 19, 10, 1422]}
    outlined = one({"coco.json": coco(segmentation=runs)})
    assert_marks_the_patch(outlined)
    assert (boxed.boxes_only, outlined.boxes_only) == (True, False)


@pytest.mark.filterwarnings("ignore:__array__")
def test_coco_agrees_with_its_own_library(one):
    library = pytest.importorskip("pycocotools.mask")
    coded = library.encode(np.asfortranarray(truth(1)))
    assert_marks_the_patch(
        one({"coco.json": coco(segmentation=coded | {"counts": coded["counts"].decode()})})
    )
    rings = np.random.default_rng(0).uniform(-5, 55, (2, 14)).tolist()
    theirs = library.decode(library.merge(library.frPyObjects(rings, 40, 60)))
    ours = one({"coco.json": coco(segmentation=rings, name="crack")}).read()[1]
    assert (ours != theirs).sum() < 0.03 * theirs.sum()


@pytest.mark.parametrize(
    "names",
    [
        {"data.yaml": "names: [pothole, Rust]"},
        {"data.yaml": "names:\n  0: no\n  1: Rust", "classes.txt": "crack"},
        {"classes.txt": "\ufeffpothole\r\nrust\r\n\r\n"},
        {"obj.names": "pothole\nbrown = rust"},
    ],
)
def test_yolo_polygons_backgrounds_and_names(tmp_path, capsys, names):
    polygon = "1 " + " ".join(map(str, np.ravel(np.array(corners(5.5, 8.5, 24.5, 17.5)) / (60, 40))))
    labels = {"train/labels/a.txt": f"{polygon} 0.93\n\n0 0.8 0.8 0.1 0.1", "train/README.txt": "Read me"}
    write(tmp_path, {"train/images/a.jpg": PHOTO, "train/images/b.jpg": PHOTO, **labels, **names})
    marked, clean = labelled_in(tmp_path / "train")
    assert_marks_the_patch(marked)
    assert not marked.boxes_only and clean.instances() == [] and clean.kinds == {Kind.CORROSION}
    assert "does not know them (1)" in capsys.readouterr().err


def test_absent_photos_are_named_once_and_none_left_is_an_error(tmp_path, capsys):
    write(tmp_path, {"a.jpg": PHOTO, "c.jpg": PHOTO, "a.xml": voc(), "b.xml": voc(file="b.jpg")})
    assert len(labelled_in(tmp_path)) == 1
    absent, unlabelled = capsys.readouterr().err.splitlines()
    assert absent.endswith("absent (1): b.jpg.") and unlabelled.endswith("no labels (1): c.jpg.")
    (tmp_path / "a.jpg").unlink()
    with pytest.raises(InputError, match="None of the 2 photos"):
        labelled_in(tmp_path)


def test_an_unknown_or_unnamed_class_is_an_error_whose_advice_works(one):
    with pytest.raises(InputError, match="`Rost = crack` in a classes"):
        one({"via.json": via(name="Rost")})
    with pytest.raises(InputError, match="name no class"):
        one({"via.json": via(name="")})
    assert_marks_the_patch(one({"via.json": via(name="Rost"), "classes.txt": "rost = corrosion"}))
    assert_marks_the_patch(one({"via.json": via(name=""), "classes.txt": "corrosion"}))


def test_road_codes_and_cut_ends(one, tmp_path):
    assert one({"a.xml": voc(name="D20")}).kinds == {Kind.CRACK}
    assert boxes_in(tmp_path / "a.xml") == [("D20", [6, 9, *BOX[2:]])]
    steel = one({"a.json": labelme(name="Cut end")})
    assert steel.is_steel and not steel.kinds and np.array_equal(steel.read()[1], truth(1))


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.xml", voc()[:-20], "Pascal VOC"),
        ("a.xml", voc().replace("xmax", "right"), "'xmax' is missing"),
        ("a.xml", voc(size=(600, 400)), "600x400 pixels, but .* is 60x40"),
        ("a.xml", f'<!DOCTYPE a [<!ENTITY e0 "lol">{LAUGHS}]>{voc(name="&e9;")}', "amplification"),
        ("a.xml", f'<!DOCTYPE a [<!ENTITY e SYSTEM "a.jpg">]>{voc(name="&e;")}', "undefined entity"),
        ("a.json", json.dumps(labelme())[:-9], "JSON"),
        ("a.json", labelme(box=(0, 0, float("nan"), 1e12)), "not the points"),
        ("a.json", labelme(shapes=[{"label": "crack", "points": [[1, 1]], "shape_type": "star"}]), "star"),
        ("coco.json", coco(category_id=3), "category 3"),
        ("coco.json", coco(image_id=3), "image 3"),
        ("coco.json", coco(segmentation={"size": [40, 60], "counts": [10**12]}), "run lengths"),
        ("coco.json", coco(segmentation={"size": [4, 6], "counts": [4, 20]}), "6x4"),
        ("a.txt", "0 15 13 20 10", "line 1 must give fractions"),
        ("a.txt", "\n0 0,5 0,5 0,1 0,1", "line 2 is not"),
        ("a.txt", "1 0.5 0.5 0.1 0.1", "has class 1"),
    ],
    ids=range(15),
)
def test_a_bad_file_is_named_with_its_fault(one, name, content, reason):
    with pytest.raises(InputError, match=f"{name}.*{reason}"):
        one({name: content, "classes.txt": "rust"})
