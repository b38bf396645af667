"""Checks a wheel's content, and its tag against auditwheel's. Usage: check_wheel.py WHEEL."""

import re
import subprocess
import sys
import zipfile

wheel = sys.argv[1]
names = zipfile.ZipFile(wheel).namelist()
for part in ("clip2le/py.typed", "clip2le/bin/clip2le", "/LICENSE", "/THIRD-PARTY-LICENSES.txt"):
    assert any(name.endswith(part) for name in names), f"{part} is not in {names}"

audit = subprocess.check_output([sys.executable, "-m", "auditwheel", "show", wheel], text=True)
tag = re.search(r'platform\s+tag:\s+"(\w+)"', audit)[1]
assert wheel.endswith(f"-py3-none-{tag}.whl"), audit
