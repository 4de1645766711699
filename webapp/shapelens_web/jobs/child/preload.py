"""What the process that children are forked from loads once, so that no job waits for an import."""

import gc
import os
from importlib import import_module

from shapelens.formats.detect import FORMATS

gc.disable()
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Each of its threads reserves memory that counts against the job's limit.
import_module("shapelens_web.jobs.child.main")
import_module("shapelens_web.jobs.child.kinds")
for name in FORMATS:
    import_module(f"shapelens.formats.{name}.reader")
    import_module(f"shapelens.formats.{name}.operators").TABLE.load()
