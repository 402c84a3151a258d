# Shared by the scripts beside it.
# shellcheck shell=bash

LLVM_VERSION=22

as_root() {
  if ((EUID == 0)); then
    "$@"
  else
    echo "Using sudo for: $*" >&2
    sudo "$@"
  fi
}

# install_packages GROUP: installs what is missing of scripts/packages/GROUP.txt.
install_packages() {
  local list package missing=()
  list=$(dirname "${BASH_SOURCE[0]}")/packages/$1.txt
  while read -r package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done < <(sed -e '/^#/d' -e "s/@LLVM@/$LLVM_VERSION/" "$list")
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}" >&2
  as_root apt-get update -qq >&2
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}
