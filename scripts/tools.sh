# Sourced from the root of the checkout by the scripts that need a real editor or agent.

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
