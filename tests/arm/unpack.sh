#!/usr/bin/env bash
# Usage: unpack.sh FOLDER ARCHITECTURE PACKAGE...
#
# Unpacks Debian's packages into FOLDER with all that they depend on, but for what this machine has
# installed. apt works on a private copy of its state and no package's scripts run, so nothing
# outside FOLDER and its parent changes. NAME/backports is taken from the release's backports.
set -euo pipefail
folder=$(realpath -m "$1") architecture=$2
shift 2
[[ $(cat "$folder/packages" 2>/dev/null) != "$*" ]] || exit 0

# shellcheck disable=SC1091
release=$(. /etc/os-release && echo "$VERSION_CODENAME")
state=$(dirname "$folder")/apt-$architecture
mkdir -p "$state"/{lists,archives}/partial
: >"$state/status"
[[ $architecture != "$(dpkg --print-architecture)" ]] || cp /var/lib/dpkg/status "$state/status"

apt() {
  apt-get -qq -o Dir::State="$state" -o Dir::State::status="$state/status" -o Dir::Cache="$state" \
    -o APT::Architecture="$architecture" -o APT::Architectures="$architecture" \
    -o APT::Sandbox::User="$(id -un)" -o Debug::NoLocking=true "$@"
}

# The archive's own mirror and its updates, without other makers' repositories.
# shellcheck disable=SC2016
apt indextargets --no-release-info --format '$(REPO_URI) $(RELEASE)' 'Component: main' | sort -u |
  awk -v release="$release" '
    $2 == release { print "deb", $1, release "-backports main" }
    index($2, release) == 1 && $2 != release "-backports" { print "deb", $0, "main" }
  ' >"$state/sources.list"
sources=(-o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts=/nonexistent)

echo "Unpacking in $folder: $*" >&2
# The machine's hooks are for its own state.
printf '#clear %s;\n' APT::Update::{Pre-Invoke,Post-Invoke,Post-Invoke-Success} >"$state/no-hooks"
apt "${sources[@]}" -c "$state/no-hooks" update
apt "${sources[@]}" clean
apt "${sources[@]}" install -y --download-only --no-install-recommends \
  "${@/%\/backports//$release-backports}"

# As on the machine, /lib and /bin are links into /usr.
rm -rf "$folder"
mkdir -p "$folder"/usr/{bin,lib,sbin}
ln -s usr/{bin,lib,sbin} "$folder"
# dpkg-shlibdeps asks this database which package has a library.
database=$folder/var/lib/dpkg
mkdir -p "$database/info"
echo 1 >"$database/info/format"
for package in "$state"/archives/*.deb; do
  [[ -e $package ]] || continue
  # shellcheck disable=SC2016
  name=$(dpkg-deb --show --showformat '${binary:Package}' "$package")
  [[ $(dpkg-deb --field "$package" Multi-Arch) == same ]] || name=${name%:*}
  dpkg-deb --fsys-tarfile "$package" | tar -xv -C "$folder" --keep-directory-symlink --no-same-owner |
    sed 's|^\./$|/.|; s|^\.||; s|/$||' >"$database/info/$name.list"
  { dpkg-deb --field "$package" && printf 'Status: install ok installed\n\n'; } >>"$database/status"
  for part in shlibs symbols; do
    dpkg-deb --info "$package" "$part" >"$database/info/$name.$part" 2>/dev/null ||
      rm "$database/info/$name.$part"
  done
done
# update-alternatives would make these.
for library in "$folder"/usr/lib/*/{blas,lapack}/lib*.so.3; do
  [[ ! -e $library ]] || ln -sr "$library" "${library%/*/*}"
done
# Under emulate.sh, the machine's own files hide the usual place of these.
for library in "$folder"/usr/lib/llvm-*/lib/libclang-cpp.so.??; do
  [[ ! -e $library ]] || ln -sf "$library" "$folder"/usr/lib/*-linux-gnu
done
apt "${sources[@]}" clean
echo "$*" >"$folder/packages"
