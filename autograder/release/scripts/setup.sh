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

# List the fonts now, not for each submission: once for root, and once for the guest. This also
# fails the build if notebooks could not be run.
export PYTHONPATH="$runtime"
rehearse=("$runtime/venv/bin/python" -c "from autograder.sandbox.forkserver import rehearse; rehearse()")
"${rehearse[@]}"
mkdir -p "$runtime/guest"
HOME="$runtime/guest" "${rehearse[@]}"
