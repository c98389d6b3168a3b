"""Image files, decoded one way for the model and the annotator alike."""

import io
from pathlib import Path

from PIL import Image, ImageOps

from captioning.formats.errors import InputError
from captioning.formats.text import read_bytes

SUFFIXES = {".jpg", ".jpeg", ".png", ".gif", ".webp", ".bmp", ".tif", ".tiff"}
DECODERS = ["JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF"]
SERVED_SIDE, THUMBNAIL_SIDE = 1600, 320


def visible_files(folder: Path) -> list[Path]:
    """Every file below a folder, less hidden ones and the litter that macOS leaves."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.is_file()
        and not any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts)
    )


def find_pictures(folder: Path) -> list[Path]:
    return [path for path in visible_files(folder) if path.suffix.lower() in SUFFIXES]


def read_picture(path: Path) -> Image.Image:
    return decode_picture(read_bytes(path), str(path))


def decode_picture(data: bytes, name: str) -> Image.Image:
    """The first frame, upright, as 8-bit RGB on white, with no metadata."""
    try:
        picture = ImageOps.exif_transpose(Image.open(io.BytesIO(data), formats=DECODERS))
    except Image.UnidentifiedImageError:
        raise InputError(f"{name}: not a JPEG, PNG, GIF, WebP, BMP or TIFF image") from None
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{name}: the image cannot be read ({error})") from error
    if picture.mode.startswith("I"):  # convert() would clip 16-bit grey to white
        picture = picture.convert("I").point(lambda value: value / 257)
    picture = picture.convert("RGBA")
    page = Image.new("RGB", picture.size, "white")
    page.paste(picture, mask=picture)
    return page


def served_jpeg(data: bytes, name: str, side: int = SERVED_SIDE) -> bytes:
    """The copy that a browser gets."""
    picture = decode_picture(data, name)
    picture.thumbnail((side, side))
    buffer = io.BytesIO()
    picture.save(buffer, "JPEG", quality=92)
    return buffer.getvalue()
