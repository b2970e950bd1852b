# Sourced by the other scripts: moves to the checkout and defines make_environment.
set -eu
cd "$(dirname "$0")/.."

find_python() {
  for candidate in python3 python3.14 python3.13 python3.12 python3.11 python; do
    if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      echo "$candidate"
      return
    fi
  done
  echo "title-lsp needs Python 3.11 or later on PATH." >&2
  return 1
}

# Usage: make_environment run|dev. Installs into .venv, again only when pyproject.toml changes.
make_environment() {
  stamp=".venv/installed-$1"
  wanted="$PWD $(cksum < pyproject.toml)"
  [ "$(cat "$stamp" 2>/dev/null)" = "$wanted" ] && return
  echo "Setting up .venv ..." >&2
  if ! .venv/bin/python -m pip --version >/dev/null 2>&1; then
    python=$(find_python)
    "$python" -m venv --clear .venv
  fi
  if [ "$1" = dev ]; then target='.[dev]'; else target=.; fi
  .venv/bin/python -m pip install --quiet --disable-pip-version-check --editable "$target"
  echo "$wanted" > "$stamp"
}
