#!/usr/bin/env bash
# Usage: boot.sh SCRIPT FILE...
#
# Boots Debian's kernel with pages of 16 KiB under QEMU, and runs a shell script there that must
# succeed. The system has BusyBox, the files at their own paths, and the libraries that they need.
# Run it under emulate.sh.
set -euo pipefail
script=$1
shift
"$(dirname "$0")/unpack.sh" build-arm/kernel arm64 linux-image-arm64-16k/backports
root=$PWD/build-arm/initramfs
rm -rf "$root"
mkdir -p "$root"/{bin,dev,proc,sys,tmp}
cp build-arm/sysroot/bin/busybox "$root/bin"

for file in "$@"; do
  echo "$PWD/$file"
  [[ $file == *.sh ]] || /lib/ld-linux-aarch64.so.1 --list "$PWD/$file" | grep -o '/[^ ]*'
done | sort -u | xargs cp --dereference --parents -t "$root"
printf 'cd %q\n%s\n' "$PWD" "$script" >"$root/script"
cat >"$root/init" <<'END'
#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
HOME=/tmp SUREFOOT_PROBE_TIMEOUT=200 sh -e /script 2>&1 | cat
echo "The script ended with $(cat /status)"
poweroff -f
END
sed -i "1i trap 'echo \$? >/status' EXIT" "$root/script"
chmod +x "$root/init"
(cd "$root" && find . | cpio --quiet -o -H newc) >build-arm/initramfs.cpio

qemu-system-aarch64 -M virt -cpu "$QEMU_CPU" -smp 2 -m 4G -nographic -nic none -no-reboot \
  -kernel build-arm/kernel/boot/vmlinuz-* -initrd build-arm/initramfs.cpio \
  -append 'console=ttyAMA0 quiet loglevel=1 panic=-1' </dev/null | tee build-arm/system.log
grep -aq '^The script ended with 0' build-arm/system.log
