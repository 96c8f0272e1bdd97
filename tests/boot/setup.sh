#!/bin/sh
# Readies the new system in the folder $1 for `Machine`, before its packages are installed.
set -eu
cd "${1:?}"
mkdir -p etc/initramfs-tools/conf.d etc/ssh/sshd_config.d etc/systemd/network etc/systemd/system root/.ssh
echo gateway >etc/hostname
echo "127.0.0.1 localhost gateway" >etc/hosts
echo "/dev/vda / ext4 defaults,noatime 0 1" >etc/fstab
printf 'MODULES=list\nCOMPRESSLEVEL=1\nFSTYPE=ext4\n' >etc/initramfs-tools/conf.d/small
printf 'virtio_pci\nvirtio_blk\next4\n' >etc/initramfs-tools/modules
printf '[global]\nno-index = true\nfind-links = /wheels\n' >etc/pip.conf

printf '[Match]\nType=ether\n[Network]\nAddress=10.0.2.15/24\n' >etc/systemd/network/wired.network
mkdir -p etc/systemd/system/multi-user.target.wants
ln -s /lib/systemd/system/systemd-networkd.service etc/systemd/system/multi-user.target.wants/
ssh-keygen -q -t ed25519 -N "" -f root/.ssh/key
cp root/.ssh/key.pub root/.ssh/authorized_keys
printf 'UsePAM no\nMaxSessions 50\n' >etc/ssh/sshd_config.d/quick.conf

# Emulation has no time for chores.
for unit in apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer e2scrub_all.timer e2scrub_reap.service \
    fstrim.timer getty.target; do
    ln -s /dev/null etc/systemd/system/$unit
done
