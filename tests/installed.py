"""Run by a newly installed environment's Python, in an empty folder, to try the installation."""

import json
import subprocess
import sys
import sysconfig
from pathlib import Path

PACKAGE = Path(sysconfig.get_path("purelib")) / "autograder"


def autograder(*arguments, cwd="."):
    command = [Path(sys.executable).with_name("autograder"), *arguments]
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


autograder("init", "course")
autograder("build", "01_least_squares", cwd="course")
autograder("demo")
assert "Submissions: 59" in autograder(
    "grade", "04_ridge", "../demo-course/download.zip", cwd="course"
)

secrets = [PACKAGE / "lessons/ridge.py", PACKAGE / "bundled/source/04_ridge/04_ridge.ipynb"]
readable = Path(sysconfig.get_path("stdlib")) / "os.py"
notebook = json.loads((PACKAGE / "bundled/solutions/04_ridge/04_ridge.ipynb").read_bytes())
for path in [*secrets, readable]:
    assert path.is_file()
    notebook["cells"].append({"cell_type": "code", "source": f"open({str(path)!r}).read()"})
Path("curious.ipynb").write_text(json.dumps(notebook))
notes = json.loads(autograder("check", "--json", "curious.ipynb"))["notes"]
assert len(notes) == len(secrets) and all("PermissionError" in note for note in notes), notes
print(f"The installation in {sys.prefix} works.")
