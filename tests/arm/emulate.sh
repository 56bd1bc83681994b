#!/usr/bin/env bash
# Usage: emulate.sh COMMAND...
#
# Runs a command where Arm's programs start under QEMU, and `cc` is the cross compiler. What
# `./dev arm` has unpacked shows through /usr, under the machine's own files. All this holds only in
# the command's own namespaces, which takes Linux 6.7. QEMU_CPU chooses the core.
set -euo pipefail
folder=$(realpath "$(dirname "$0")/../../build-arm")
if [[ ${1:-} != --inside ]]; then
  exec unshare --user --map-root-user --mount "$0" --inside "$@"
fi
shift

mount -t overlay overlay -o "lowerdir=/usr:$folder/tools/usr:$folder/sysroot/usr" /usr
[[ ! -d /etc/OpenCL ]] || mount --bind "$folder/sysroot/etc/OpenCL" /etc/OpenCL
mount -t binfmt_misc binfmt_misc /proc/sys/fs/binfmt_misc
cat /usr/lib/binfmt.d/qemu-aarch64.conf >/proc/sys/fs/binfmt_misc/register

mkdir -p "$folder/path"
[[ -L $folder/path/cc ]] || ln -s /usr/bin/aarch64-linux-gnu-gcc "$folder/path/cc"
# The namespace has one user, so apt's downloader has no other to become.
echo 'APT::Sandbox::User "root";' >"$folder/apt.conf"
export APT_CONFIG=$folder/apt.conf PATH=$folder/path:$PATH QEMU_CPU=${QEMU_CPU:-neoverse-n1}
exec "$@"
