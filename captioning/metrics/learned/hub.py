"""A pretrained model's files, from a folder or from the Hugging Face hub."""

from collections.abc import Callable
from pathlib import Path

from captioning.metrics.arrays import digest
from captioning.metrics.errors import Unavailable

SETTINGS = ["*.json", "*.txt", "*.model"]
WEIGHTS = ["model*.safetensors", "pytorch_model*.bin"]  # of which the first that it has is enough


def fetch(name: str, announce: Callable[[str], None]) -> Path:
    """The model's folder. A download's size is announced before it starts."""
    from huggingface_hub import snapshot_download

    if folder := _at_hand(name):
        return folder
    files = _to_download(name)
    announce(f"Downloading {name}, {sum(files.values()) / 1e6:,.0f} MB. This happens once.")
    try:
        # The weights come last, so that with them the folder is whole.
        snapshot_download(name, allow_patterns=SETTINGS)
        return Path(snapshot_download(name, allow_patterns=list(files)))
    except OSError as error:
        raise Unavailable(f"the download of {name} failed ({type(error).__name__})") from error


def revision(folder: Path) -> str:
    """Changes with the weights. The hub's cache names a folder after its commit."""
    if folder.parent.name == "snapshots":
        return folder.name[:8]
    files = sorted(folder.iterdir())
    return digest([(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files])


def _at_hand(name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    if (folder := Path(name).expanduser()).is_dir():
        return folder.resolve()
    try:
        config = try_to_load_from_cache(name, "config.json")
    except ValueError:
        raise Unavailable(f"{name} is neither a folder nor a hub model's name") from None
    folder = Path(str(config)).parent
    return folder if isinstance(config, str) and _weights(folder) else None


def _weights(folder: Path) -> list[Path]:
    return sorted(path for pattern in WEIGHTS for path in folder.glob(pattern))


def _to_download(name: str) -> dict[str, int]:
    from huggingface_hub import snapshot_download

    try:
        found = snapshot_download(name, allow_patterns=SETTINGS + WEIGHTS, dry_run=True)
    except (OSError, ValueError) as error:
        raise Unavailable(
            f"{name} is not a folder, and the Hugging Face hub did not give it. Check the name "
            "and the connection"
        ) from error
    sizes = {file.filename: (file.file_size or 0) * file.will_download for file in found}
    if any(file.endswith(".safetensors") for file in sizes):
        return {file: size for file, size in sizes.items() if not file.endswith(".bin")}
    return sizes
