# shellcheck shell=bash
# Sourced, after system-packages.sh, by the scripts that run Python, which must be 3.11 or later.

python_cache=${XDG_CACHE_HOME:-$HOME/.cache}/enfilade-python
python=$python_cache/venv/bin/python
python_requirements=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/examples/gym/requirements-dev.txt
export PYTHONPYCACHEPREFIX=$python_cache/bytecode RUFF_CACHE_DIR=$python_cache/ruff MYPY_CACHE_DIR=$python_cache/mypy

# Makes $python, outside the checkout.
prepare_python() {
  if ! "$python" -m pip --version &>/dev/null; then
    python3 -c 'import ensurepip' 2>/dev/null || install_missing python3-venv
    python3 -m venv --clear "$python_cache/venv"
  fi
  "$python" -m pip install --quiet --disable-pip-version-check --requirement "$python_requirements"
}

# Lints and type-checks the current folder.
lint_python() {
  prepare_python
  "$python" -m ruff check
  "$python" -m ruff format --check
  "$python" -m mypy
}
