# Sourced from the root of the checkout by the test scripts, to install into .tools.

# conda_tool NAME SPEC...
# Make sure that the conda-forge packages SPEC are installed under .tools/NAME.
conda_tool() (
  prefix="$PWD/.tools/$1"
  shift
  # Written last, so an interrupted install and a changed SPEC both start again.
  stamp="$prefix/.installed"
  if [ -f "$stamp" ] && [ "$(cat "$stamp")" = "$*" ]; then
    exit 0
  fi
  if ! command -v micromamba >/dev/null; then
    echo "micromamba is needed to install $* from conda-forge. Put it on PATH and try again." >&2
    exit 1
  fi
  rm -rf "$prefix"
  micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "$@" || exit
  echo "$*" >"$stamp"
)

# Fetch what installing the server needs into .tools/wheels, as tests reach no package index.
fetch_wheels() (
  stamp=.tools/wheels/.fetched
  wanted="$(.venv/bin/python --version) $(cksum <pyproject.toml)"
  [ "$(cat "$stamp" 2>/dev/null)" = "$wanted" ] && exit 0
  rm -rf .tools/wheels
  .venv/bin/python - <<'PYTHON' || exit
import subprocess, sys, tomllib

with open("pyproject.toml", "rb") as file:
    project = tomllib.load(file)
needed = [*project["build-system"]["requires"], *project["project"]["dependencies"]]
pip = [sys.executable, "-m", "pip", "wheel", "--quiet", "--disable-pip-version-check"]
sys.exit(subprocess.call([*pip, "--wheel-dir", ".tools/wheels", *needed]))
PYTHON
  echo "$wanted" >"$stamp"
)
