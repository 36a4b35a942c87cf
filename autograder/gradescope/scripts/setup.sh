#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the image. Ubuntu 22.04's own Python is too old.
set -euo pipefail
umask 022
cd "$(dirname "$0")"
runtime="$PWD/runtime"

if ! python3 -m pip --version; then
    apt-get update
    apt-get install --yes python3-pip
fi
python3 -m pip install --target "$runtime/installer" uv
export PATH="$runtime/installer/bin:$PATH" UV_PYTHON_INSTALL_DIR="$runtime/python" UV_NO_CACHE=1
uv venv --python "$(cat python-version)" "$runtime/venv"
uv pip install --python "$runtime/venv" --compile-bytecode --requirement requirements.txt

# Compile labkit now, not for each submission: for root, and for the guest that harness.py may become.
export PYTHONPATH="$runtime"
"$runtime/venv/bin/python" -m labkit.warm
NUMBA_CACHE_DIR="$runtime/guest/numba" "$runtime/venv/bin/python" -m labkit.warm
