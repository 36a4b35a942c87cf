"""Run a command in this folder's own environment, installing what is missing first.

    python3 run.py labkit start

It needs only Python and pip, works on Windows, macOS and Linux, and installs into .uv and .venv.
"""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
VENV = HERE / ".venv"
SCRIPTS = VENV / ("Scripts" if os.name == "nt" else "bin")
# A word of the command, and the extra that it calls for.
EXTRAS = {"pytest": "test", "book": "book", "site": "site", "--site": "site"}


def step(*command: object) -> None:
    if subprocess.call([str(word) for word in command], cwd=HERE):
        sys.exit("Installing failed, for the reason above. The first time needs a network.")


def find_uv() -> str:
    """The installer that we use: it takes seconds where pip takes minutes."""
    places = os.pathsep.join(str(HERE / ".uv" / name) for name in ["bin", "Scripts"])
    if not shutil.which("uv", path=places):
        step(sys.executable, "-m", "pip", "install", "--quiet", "-U", "--target", ".uv", "uv")
    return str(shutil.which("uv", path=places))


def moved() -> bool:
    """Whether .venv was made somewhere else. Its commands name the Python that was there."""
    stamps = VENV.glob("installed*")
    return any(not stamp.read_bytes().startswith(os.fsencode(HERE) + b"\n") for stamp in stamps)


def install(extras: list[str]) -> None:
    """Bring .venv up to date, unless it was made in this place from these requirements."""
    lists = [path for path in [HERE / "pyproject.toml", HERE / "constraints.txt"] if path.exists()]
    wanted = b"\n".join([os.fsencode(HERE), *(path.read_bytes() for path in lists)])
    stamp = VENV / "-".join(["installed", *extras])
    python = shutil.which("python", path=SCRIPTS)
    if python and stamp.exists() and stamp.read_bytes() == wanted:
        return
    print(f"Installing into {VENV}. The first time, this takes a minute or two.", flush=True)
    uv = find_uv()
    if not python or moved():
        # The Python that comes with a Mac is too old, so there uv finds or fetches another.
        base = sys.executable if sys.version_info[:2] >= (3, 11) else "3.13"
        step(uv, "venv", "--quiet", "--clear", "--python", base, VENV)
    pins = ["-c", "constraints.txt"] if len(lists) > 1 else []
    project = f".[{','.join(extras)}]" if extras else "."
    step(uv, "pip", "install", "-q", "--python", VENV, "--compile-bytecode", *pins, "-e", project)
    stamp.write_bytes(wanted)


def main(command: list[str]) -> None:
    if not command:
        sys.exit(__doc__)
    words = [word.partition("=")[0] for word in command]
    install(sorted({EXTRAS[word] for word in words if word in EXTRAS}))
    program = shutil.which(command[0], path=SCRIPTS)
    if not program:
        sys.exit(f"There is no command {command[0]} here. Try: python3 run.py labkit --help")
    if os.name != "nt":
        os.execv(program, [program, *command[1:]])
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl+C is for the command to answer
    sys.exit(subprocess.call([program, *command[1:]]))


if __name__ == "__main__":
    main(sys.argv[1:])
