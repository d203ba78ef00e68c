import numpy as np
import pytest
from PIL import Image

from ml.errors import InputError
from ml.kinds import IGNORE, Kind
from ml.labels import Labelled, classes_in, halves, labelled_in
from ml.labels.names import meaning, original_of
from tests.labelled import coco, labelme, photo, stored, truth, voc, write, yolo
from tests.pictures import encode

PHOTO, WHITE = photo(), truth(255)
LAYOUTS = {
    "masks": lambda s, n: {f"{s}/images/{n}.jpg": PHOTO, f"{s}/masks/{n}.png": WHITE},
    "sources": lambda s, n: {f"x/{s}/Images/{n}.JPG": PHOTO, f"x/{s}/GT/{n}_mask.PNG": WHITE},
    "twins": lambda s, n: {f"{s}_img/{n}.jpg": PHOTO, f"{s}_lab/{n}.png": WHITE},
    "cousins": lambda s, n: {f"images/{s}/{n}.jpg": PHOTO, f"annotations/{s}/{n}.png": WHITE},
    "beside": lambda s, n: {f"{s}/{n}.jpg": PHOTO, f"{s}/{n}.mask.png": WHITE},
    "yolo": lambda s, n: {
        f"images/{s}/{n}.jpg": PHOTO,
        f"labels/{s}/{n}.txt": yolo(),
        "data.yaml": "names: [crack]",
    },
    "coco": lambda s, n: {
        f"{s}2017/{n}.jpg": PHOTO,
        f"annotations/instances_{s}2017.json": coco(name="crack", file=f"{n}.jpg"),
    },
    "coco-lists": lambda s, n: {f"images/{n}.jpg": PHOTO, f"{s}.json": coco(name="crack", file=f"{n}.jpg")},
    "voc-lists": lambda s, n: {
        f"JPEGImages/{n}.jpg": PHOTO,
        f"Annotations/{n}.xml": voc(name="crack"),
        f"ImageSets/Main/{s}.txt": f"{n}\r\n",
    },
    "labelme": lambda s, n: {
        f"{s}/photos/{n}.jpg": PHOTO,
        f"{s}/json/{n}.json": labelme(name="crack", file=f"..\\photos\\{n}.jpg"),
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_split_has_its_own_pictures_and_the_root_never_has_the_tests(tmp_path, layout):
    for split, name in (("Train", "a"), ("valid", "b"), ("TEST", "c")):
        write(tmp_path, LAYOUTS[layout](split, name))
    found = [[picture for each in half for picture in labelled_in(each)] for half in halves(tmp_path)]
    assert [[picture.image.stem for picture in half] for half in found] == [["a"], ["b"], ["c"]]
    assert all(np.array_equal(picture.read()[1], truth(1)) for (picture,) in found)
    assert "c" not in [picture.image.stem for picture in labelled_in(tmp_path)]


def test_a_folder_with_no_training_split_is_its_own(tmp_path):
    write(tmp_path, {"a.jpg": PHOTO, "notes.json": {"a": 1}, "notes.txt": "Pier 3", "._a.json": b"\0\5"})
    assert halves(tmp_path) == ([tmp_path], [], []) and labelled_in(tmp_path) == []
    write(tmp_path, {"test/b.jpg": PHOTO, "test/b.xml": voc()})
    assert halves(tmp_path) == ([tmp_path], [], [tmp_path / "test"]) and labelled_in(tmp_path) == []


def test_photos_named_like_splits_are_no_splits(tmp_path):
    write(tmp_path, {"test.jpg": PHOTO, "test.json": labelme(file="test.jpg"), "a.jpg": PHOTO})
    write(tmp_path, {"a.json": labelme()})
    assert halves(tmp_path) == ([tmp_path], [], []) and len(labelled_in(tmp_path)) == 2


def test_namesakes_in_other_folders_keep_their_own_masks(tmp_path):
    for day, mask in (("monday", WHITE), ("friday", truth(0))):
        write(tmp_path, {f"images/{day}/a.jpg": PHOTO, f"masks/{day}/a.png": mask})
    marked = {picture.image.parent.name: picture.read()[1].any() for picture in labelled_in(tmp_path)}
    assert marked == {"monday": True, "friday": False}


def test_class_folders(tmp_path):
    write(
        tmp_path, {"Block/a.JPG": PHOTO, "Block/Thumbs.db": b"", "normal/b.png": PHOTO, "test/c.jpg": PHOTO}
    )
    assert classes_in(tmp_path) == [
        (tmp_path / "Block/a.JPG", "block"),
        (tmp_path / "normal/b.png", "normal"),
    ]
    assert classes_in(write(tmp_path / "other", LAYOUTS["masks"](".", "a"))) == []


def paletted(values):
    image = Image.fromarray(values)
    image.putpalette([0, 0, 0, *[128, 0, 0] * 255])
    return encode(image, "PNG")


UNSURE = np.where(np.eye(40, 60), IGNORE, truth(2)).astype(np.uint8)


@pytest.mark.parametrize(
    ("classes", "mask", "expected"),
    [
        ("", encode(WHITE, quality=60), truth(1)),
        ("", truth(1), truth(1)),
        ("1 crack", truth(1), truth(1)),
        ("rust", WHITE, truth(2)),
        ("rust", truth(1), truth(2)),
        ("2 corrosion", WHITE, truth(2)),
        ("2 corrosion", UNSURE, UNSURE),
        ("1\n2", UNSURE, UNSURE),
        ("1 crack\n2 rust", paletted(UNSURE), UNSURE),
        ("__ignore__\n_background_\nspall\ncrack", truth(1), truth(3)),
        ("crack\npothole", truth(2), truth(0)),
        ("0: background\n90: rust\n180: spalling", truth(180), truth(3)),
        ("steel", WHITE, truth(1)),
    ],
    ids=range(13),
)
def test_masks_as_users_have_them(tmp_path, classes, mask, expected):
    write(tmp_path, {"images/a.jpg": PHOTO, "labels/a.jpg.png": mask, "classes.txt": classes})
    (picture,) = labelled_in(tmp_path)
    assert np.array_equal(picture.read()[1], expected)
    assert picture.instances() is None and picture.is_steel == (classes == "steel")


def test_a_folder_is_of_the_class_that_it_is_named_after(tmp_path):
    for name in ("Rust", "cut-ends"):
        write(tmp_path / name, LAYOUTS["masks"]("train", "a"))
    assert np.array_equal(labelled_in(tmp_path / "Rust/train")[0].read()[1], truth(2))
    assert labelled_in(tmp_path / "cut-ends/train")[0].is_steel


@pytest.mark.parametrize("mask", [WHITE, stored(WHITE, 6)], ids=["upright", "stored"])
def test_a_mask_of_a_turned_photo(tmp_path, mask):
    write(tmp_path, {"a.jpg": photo(6), "a.png": mask})
    picture = Labelled("", tmp_path / "a.jpg", tmp_path / "a.png", frozenset([Kind.CRACK]))
    assert np.array_equal(picture.read()[1], truth(1))


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"masks/a.png": 255 - WHITE}, "mostly white"),
        ({"masks/a.png": truth(3)}, "holds class numbers"),
        ({"masks/a.png": truth(128), "classes.txt": "crack\nrust"}, "does not list: 128"),
        ({"masks/a.png": np.dstack([truth(100), truth(0), truth(0)])}, "nothing in it is white"),
        ({"masks/a.png": WHITE[:20]}, "60x20 pixels"),
        ({"masks/b.png": WHITE}, "No mask .* is named after a photo"),
        ({"masks/a.png": WHITE, "gt/a.png": WHITE}, "two masks"),
    ],
)
def test_masks_that_would_be_misread_are_refused(tmp_path, files, reason):
    with pytest.raises(InputError, match=reason):
        labelled_in(write(tmp_path, {"images/a.jpg": PHOTO, **files}))[0].read()


def test_class_names():
    names = [
        "Cracks",
        "crack_2",
        "D10",
        "\uff52\uff55\uff53\uff54",
        "spall1",
        "ExposedRebar",
        "no crack",
        "D40",
    ]
    assert [*map(meaning, names)] == [1, 1, 1, 2, 3, 4, None, None]


def test_tiles_and_copies_share_an_original_but_numbered_photos_do_not():
    twins = [
        ("0143_jpg.rf." + "f8" * 16, "0143_jpg.rf." + "0a" * 16, "0143"),
        ("IMG_2938_1297_485", "IMG_2938_1_1", "IMG_2938 - Copy", "IMG_2938_rot90_flip"),
        ("11125-1", "11125-14"),
        ("a_11_7", "a_11_241"),
        ("DSC00555", "DSC00555b"),
    ]
    assert [len({*map(original_of, names)}) for names in twins] == [1] * len(twins)
    apart = ["IMG_20260504_101500", "IMG_20260504_101501", "2022_964", "2022_965", "rust-57", "rust-58"]
    assert len({*map(original_of, apart)}) == len(apart)
