#!/bin/sh
# usage: boot.sh ROOT NAME WORK_FOLDER PUBLIC_KEY [MASKED_SERVICE...]
# Boots ROOT in the network namespace vcpe-NAME. Run it in a mount namespace of its own.
# What the container writes is kept in memory, and ends with it.
set -eu
root=$1 name=$2 work=$3 key=$4
shift 4

# systemd 257 needs the unified hierarchy, and a part of it to itself.
unified=$(findmnt --noheadings --first-only --types cgroup2 --output TARGET) ||
    { echo "This machine has no cgroup2 hierarchy, which the containers' systemd needs." >&2; exit 1; }
cgroup=$unified$(sed -n 's/^0:://p' /proc/self/cgroup)/vcpe-$name
mkdir -p "$work/run"
echo "$cgroup" >"$work/cgroup"
mkdir -p "$cgroup"
echo $$ >"$cgroup/cgroup.procs"
[ "$unified" = /sys/fs/cgroup ] || mount --bind "$unified" /sys/fs/cgroup

mount -t tmpfs -o mode=755 tmpfs "$work/run"
touch "$work/run/net"
mount --bind "/run/netns/vcpe-$name" "$work/run/net"
mount --rbind "$work/run" /run
cd /run
mkdir upper scratch root
mount -t overlay -o "lowerdir=$root,upperdir=upper,workdir=scratch" overlay root

echo "$name" >root/etc/hostname
echo "127.0.0.1 localhost $name" >root/etc/hosts
: >root/etc/resolv.conf
tr -d - </proc/sys/kernel/random/uuid >root/etc/machine-id
mkdir -p -m 700 root/root/.ssh
echo "$key" >root/root/.ssh/authorized_keys
for service in console-getty "$@"; do ln -sf /dev/null "root/etc/systemd/system/$service.service"; done

# The root's own nspawn, so that this machine needs no systemd. DPDK cannot start without /sys/module.
libraries=$root/usr/lib/$(uname -m)-linux-gnu
kvm=$(! grep -qwE 'vmx|svm' /proc/cpuinfo || [ ! -c /dev/kvm ] || echo --bind=/dev/kvm)
export SYSTEMD_NSPAWN_API_VFS_WRITABLE=network SYSTEMD_NSPAWN_LOCK=0
exec "$libraries"/ld-linux-*.so.? --library-path "$libraries:$libraries/systemd" "$root/usr/bin/systemd-nspawn" \
    --boot --directory=/run/root --machine="$name" --register=no --keep-unit --console=read-only \
    --network-namespace-path=/run/net --resolv-conf=off --timezone=off --link-journal=no --kill-signal=SIGKILL \
    --capability=CAP_NET_ADMIN,CAP_IPC_LOCK --drop-capability=CAP_SYS_BOOT --system-call-filter=@memlock \
    --bind-ro=/sys/module --bind=/dev/net/tun $kvm
