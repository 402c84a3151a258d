# Shared by the scripts beside it.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# The first install_packages sets it, since choosing may need apt.
LLVM_VERSION=

# Prints the comment at the top of the script.
usage() {
  sed -n -e '2,$ { /^#/!q; s/^# //p }' "$0"
}

misuse() {
  usage >&2
  exit 2
}

asks_for_help() {
  [[ " $* " == *" --help "* || " $* " == *" -h "* ]]
}

# answer_help ARGUMENT...: ends the script with its usage, if they ask for that.
answer_help() {
  if asks_for_help "$@"; then
    usage
    exit
  fi
}

# vet_arguments SCRIPT.py ARGUMENT...: lets SCRIPT.py give its help, or refuse them, before any long work.
vet_arguments() {
  [[ -x /usr/bin/python3 ]] || install_packages build
  /usr/bin/python3 -B "$root/scripts/$1" --only-parse "${@:2}"
  ! asks_for_help "${@:2}" || exit 0
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    echo "Using sudo for: $*" >&2
    sudo "$@"
  else
    echo "There is no sudo. Run this as root, then try again: $*" >&2
    return 1
  fi
}

is_installed() {
  [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
}

# Prints the newest supported LLVM in apt's lists, if there is one.
newest_llvm() {
  apt-cache show --no-all-versions libclang-{19..22}-dev 2>/dev/null |
    sed -n 's/^Package: libclang-\(.*\)-dev$/\1/p' | sort -n | tail -n 1 || true
}

# Prints the LLVM of the tree in build/, or else the one that CRULLER_LLVM names, or else the newest.
choose_llvm() {
  local version
  version=$(sed -n 's/^CRULLER_LLVM_ROOT.*llvm-//p' "$root/build/CMakeCache.txt" 2>/dev/null) || true
  if [[ $version && ${CRULLER_LLVM:-$version} != "$version" ]]; then
    echo "build/ was made with LLVM $version. Remove it to use LLVM $CRULLER_LLVM." >&2
    return 1
  fi
  version=${version:-${CRULLER_LLVM-}}
  if [[ ! $version ]]; then
    version=$(newest_llvm)
    if ! is_installed "libclang-$version-dev"; then
      # Installing needs fresh lists anyway, and they may have a newer one.
      as_root apt-get update -qq >&2 || true
      version=$(newest_llvm)
    fi
  fi
  if [[ ! $version =~ ^(19|20|21|22)$ ]]; then
    echo "Cruller needs one of LLVM 19 to 22 from apt. docs/install.md says how to build without it." >&2
    return 1
  fi
  echo "$version"
}

# install_packages GROUP: installs what is missing of scripts/packages/GROUP.txt.
install_packages() {
  local package missing=()
  [[ $LLVM_VERSION ]] || LLVM_VERSION=$(choose_llvm)
  while read -r package; do
    is_installed "$package" || missing+=("$package")
  done < <(sed -e '/^#/d' -e "s/@LLVM@/$LLVM_VERSION/" "$root/scripts/packages/$1.txt")
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}" >&2
  # A repository that is out of reach need not be one that these come from.
  as_root apt-get update -qq >&2 || true
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}
