"""The product's settings, on a data folder that lasts as long as the test run."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

for name in [name for name in os.environ if name.startswith("CAPTIONJURY_")]:
    del os.environ[name]
os.environ["CAPTIONJURY_HOME"] = tempfile.mkdtemp(prefix="captionjury-")
# METEOR's index takes seconds to build, so all data folders and runs share one.
os.environ["CAPTIONJURY_CACHE_DIR"] = str(Path(__file__).parents[1] / ".pytest_cache" / "metrics")
atexit.register(shutil.rmtree, os.environ["CAPTIONJURY_HOME"], ignore_errors=True)

from evalsite.settings import *  # noqa: E402, F403
from evalsite.settings import DATA_FOLDER, DATABASES  # noqa: E402

DATABASES["default"]["TEST"] = {"NAME": DATA_FOLDER / "test.sqlite3"}  # threads share a file
