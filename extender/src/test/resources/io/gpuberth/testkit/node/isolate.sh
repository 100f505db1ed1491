#!/bin/sh
# isolate.sh WORK RUNTIME LOGS: runs node.sh in namespaces of its own, as a user id that owns nothing on this machine.
# Everything in there ends when this process does. RealNode.java fills WORK.
set -eu
if [ "$1" != --unshared ]; then
  exec unshare --mount --propagation private sh "$0" --unshared "$@"
fi
work=$2 runtime=$3 logs=$4
# Never 0: the kernel lets the real root write sysctls and cgroups from any user namespace, and a kubelet would.
first_id=1000000

# Java 17 crashes on a cgroup mount from outside its cgroup namespace, even a covered one.
umount -n -l /sys/fs/cgroup
# That user cannot enter root's home, so what it needs is mounted under /run.
mount -n -t tmpfs -o mode=755 run /run
mkdir /run/node
cd /run/node
mkdir bin runtime logs work dev
chown -hR $first_id:$first_id /run "$work" "$logs"
for program in "$work"/bin/*; do
  touch "bin/${program##*/}"
  mount -n --bind -o ro "$program" "bin/${program##*/}"
done
mount -n --bind -o ro "$runtime" runtime
mount -n --bind "$logs" logs
mount -n --bind "$work" work

# Only a process outside a user namespace may map many ids into it. The open file keeps the namespace alive.
unshare --user sleep 60 &
holder=$!
while [ "$(readlink /proc/$holder/ns/user)" = "$(readlink /proc/$$/ns/user)" ]; do sleep 0.05; done
echo "0 $first_id 65536" >/proc/$holder/uid_map
echo "0 $first_id 65536" >/proc/$holder/gid_map
exec 3</proc/$holder/ns/user
kill $holder

exec nsenter --user=/proc/self/fd/3 env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin \
  unshare --mount --pid --net --cgroup --uts --ipc --fork --kill-child sh work/node.sh
