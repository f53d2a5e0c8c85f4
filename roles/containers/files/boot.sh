#!/bin/sh
# usage: boot.sh ROOT NAME WORK_FOLDER SIZE_MB PUBLIC_KEY [MASKED_SERVICE...]
# Boots ROOT in the network namespace vcpe-NAME. Run it in a mount namespace of its own.
# What the container writes is kept in memory, up to SIZE_MB, and ends with it.
set -eu
root=$1 name=$2 work=$3 size_mb=$4 key=$5
shift 5

# systemd 257 needs the unified hierarchy, and a part of it to itself.
unified=$(findmnt --noheadings --first-only --types cgroup2 --output TARGET) ||
    { echo "This machine has no cgroup2 hierarchy, which the containers' systemd needs." >&2; exit 1; }
# Teardown kills all that is in it, so its name is one that nobody else has.
machine_id=$(tr -d - </proc/sys/kernel/random/uuid)
cgroup=$unified$(sed -n 's/^0:://p' /proc/self/cgroup)/vcpe-$name-$machine_id
mkdir -p "$work/run"
echo "$cgroup" >"$work/cgroup"
mkdir "$cgroup"
echo $$ >"$cgroup/cgroup.procs"
[ "$unified" = /sys/fs/cgroup ] || mount --bind "$unified" /sys/fs/cgroup

mount -t tmpfs -o "mode=755,size=${size_mb}m" tmpfs "$work/run"
touch "$work/run/net"
mount --bind "/run/netns/vcpe-$name" "$work/run/net"
mount --rbind "$work/run" /run
cd /run
mkdir upper scratch root
mount -t overlay -o "lowerdir=$root,upperdir=upper,workdir=scratch" overlay root

echo "$name" >root/etc/hostname
echo "127.0.0.1 localhost $name" >root/etc/hosts
: >root/etc/resolv.conf
echo "$machine_id" >root/etc/machine-id
mkdir -p -m 700 root/root/.ssh
echo "$key" >root/root/.ssh/authorized_keys
for service in console-getty "$@"; do ln -sf /dev/null "root/etc/systemd/system/$service.service"; done

# By default each of these three may take a share of this machine's whole memory.
ln -sf /dev/null root/etc/systemd/system/tmp.mount
printf 'tmpfs %s tmpfs nosuid,nodev,size=256m\n' /run /dev/shm >root/etc/fstab

# When memory runs out, the container goes before the user's programs, which a desktop starts at 200.
# Open vSwitch, D-Bus and others ask for a favour in their units. sshd takes its own, if it has the capability.
oom_score=500
echo $oom_score >/proc/self/oom_score_adj
mkdir -p root/etc/systemd/system/service.d root/etc/systemd/system/ssh.service.d
printf '[Service]\nOOMScoreAdjust=%s\n' $oom_score >root/etc/systemd/system/service.d/zz-vcpe.conf
printf '[Service]\nCapabilityBoundingSet=~CAP_SYS_RESOURCE\n' >root/etc/systemd/system/ssh.service.d/vcpe.conf

# The root's own nspawn, so that this machine needs no systemd. DPDK cannot start without /sys/module.
libraries=$root/usr/lib/$(uname -m)-linux-gnu
kvm=$(! grep -qwE 'vmx|svm' /proc/cpuinfo || [ ! -c /dev/kvm ] || echo --bind=/dev/kvm)
export SYSTEMD_NSPAWN_API_VFS_WRITABLE=network SYSTEMD_NSPAWN_LOCK=0 SYSTEMD_NSPAWN_TMPFS_TMP=0
exec "$libraries"/ld-linux-*.so.? --library-path "$libraries:$libraries/systemd" "$root/usr/bin/systemd-nspawn" \
    --boot --directory=/run/root --machine="$name" --register=no --keep-unit --console=read-only \
    --network-namespace-path=/run/net --resolv-conf=off --timezone=off --link-journal=no --kill-signal=SIGKILL \
    --capability=CAP_NET_ADMIN,CAP_IPC_LOCK --drop-capability=CAP_SYS_BOOT --system-call-filter=@memlock \
    --bind-ro=/sys/module --bind=/dev/net/tun $kvm
