"""An emulated arm64 machine with Debian 13, a broker, a USB serial adapter, and no network."""

import base64
import json
import shlex
import shutil
import socket
import subprocess
import time
from pathlib import Path

from tests import needs

# All but the first two switch off what is slow to emulate.
KERNEL_OPTIONS = "console=ttyAMA0 quiet nokaslr mitigations=off init_on_alloc=0 cryptomgr.notests audit=0"
# The test's two ways in: a root shell, and everything that the broker hands to a subscriber.
FILES = {
    "etc/systemd/system/test-shell.service": """
[Unit]
After=mosquitto.service systemd-udev-trigger.service
[Service]
ExecStart=/bin/sh -c 'until [ -e /dev/virtio-ports/shell ]; do sleep 1; done; \\
    exec <>/dev/virtio-ports/shell >&0 2>&0; echo ready; exec sh'
""",
    "etc/systemd/system/test-subscriber.service": """
[Unit]
After=mosquitto.service test-shell.service
Before=leafwatch.service
[Service]
ExecStartPre=/bin/sh -c 'until [ -e /dev/virtio-ports/heard ]; do sleep 1; done'
ExecStart=/bin/sh -c 'exec mosquitto_sub -h 127.0.0.1 -q 1 -v -t "leafwatch/#" > /dev/virtio-ports/heard'
""",
    "etc/mosquitto/conf.d/test.conf": "listener 1883 127.0.0.1\nallow_anonymous true\n",
}


def make_disk(built, package, disk):
    """Adds the package and release 0.3.0, both in /srv, to what build_debian.sh unpacked."""
    root = disk.with_name("root")
    subprocess.run(["cp", "-a", built / "root", root], check=True)
    shutil.copytree(built / "0.3.0", root / "srv/0.3.0", symlinks=True)
    shutil.copy(package, root / "srv/leafwatch.deb")
    wanted = root / "etc/systemd/system/multi-user.target.wants"
    wanted.mkdir(parents=True)
    for name, text in FILES.items():
        (root / name).write_text(text)
    for unit in ("test-shell.service", "test-subscriber.service"):
        (wanted / unit).symlink_to(f"../{unit}")
    (wanted / "mosquitto.service").symlink_to("/usr/lib/systemd/system/mosquitto.service")
    # Under fakeroot, the files belong to root whoever runs the test.
    subprocess.run(["fakeroot", needs.program("mke2fs"), "-qt", "ext4", "-d", root, disk, "3G"], check=True)
    shutil.rmtree(root)


class Machine:
    def __init__(self, built, disk, folder, bus):
        self._built, self._folder, self._bus = built, folder, bus
        self._qemu = None
        subprocess.run(["cp", "--sparse=always", disk, folder / "disk"], check=True)

    def boot(self, clock="utc"):
        folder = self._folder
        options = f"""
            -machine virt -cpu cortex-a72 -m 1024 -nodefaults -display none -nic none -rtc base={clock}
            -kernel {self._built}/kernel -initrd {self._built}/initrd -append '{KERNEL_OPTIONS}'
            -drive file={folder}/disk,format=raw,if=virtio,cache=unsafe
            -serial file:{folder}/console -monitor stdio -device qemu-xhci -device virtio-serial-pci
            -chardev socket,id=shell,path={folder}/shell -device virtserialport,chardev=shell,name=shell
            -chardev file,id=heard,path={folder}/heard,append=on
            -device virtserialport,chardev=heard,name=heard
        """
        (folder / "shell").unlink(missing_ok=True)
        with socket.socket(socket.AF_UNIX) as server:
            server.bind(str(folder / "shell"))
            server.listen()
            server.settimeout(30)
            command = [needs.program("qemu-system-aarch64"), *shlex.split(options)]
            self._qemu = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
            with server.accept()[0] as connection:
                connection.settimeout(900)
                self._shell = connection.makefile("rw")
        self._plugged = 0
        self.plug_in()
        assert self._shell.readline() == "ready\n"

    def cut_power(self):
        if self._qemu:
            self._qemu.kill()
            self._qemu.communicate()
            self._shell.close()
            self._qemu = None
            with (self._folder / "heard").open("a") as heard:
                heard.write("\n")  # the cut may have come within a message

    def plug_in(self):
        self._plugged += 1
        name = f"bus{self._plugged}"
        self._monitor(f"chardev-add serial,id={name},path={Path(self._bus.port).resolve()}")
        # The node does not read another adapter in the place of its own.
        self._monitor(f"device_add usb-serial,id=adapter,serial=A1,port=1,chardev={name},always-plugged=true")

    def unplug(self):
        self._monitor("device_del adapter")

    def _monitor(self, command):
        self._qemu.stdin.write(f"{command}\n".encode())
        self._qemu.stdin.flush()

    def run(self, command):
        """Returns what it printed, and fails the test if the command fails."""
        self._shell.write(f"(set -e; {command}\n) </dev/null; printf '\\nended with %s\\n' $?\n")
        self._shell.flush()
        lines = []
        while not (line := self._shell.readline()).startswith("ended with "):
            assert line, "the machine has stopped"
            lines.append(line)
        printed = "".join(lines).strip()
        assert line == "ended with 0\n", f"{command[:200]}\n{printed}"
        return printed

    def write(self, path, content):
        text = base64.b64encode(content).decode()
        self.run(
            f"echo {text} | base64 -d > /srv/new; sync /srv/new; mv /srv/new {path}; sync $(dirname {path})"
        )

    def heard(self, topic):
        """The messages on one of the node's topics, through all boots."""
        start = f"leafwatch/farm/{topic} "
        lines = (self._folder / "heard").read_text(errors="replace").split("\n")[:-1]
        return [
            json.loads(line.removeprefix(start))
            for line in lines
            if line.startswith(start) and line[-1] == "}"
        ]

    def wait_for(self, condition, timeout_s=300):
        deadline = time.monotonic() + timeout_s
        while not (result := condition()):
            assert time.monotonic() < deadline, self.run("journalctl -n 60 --no-pager")
            time.sleep(1)
        return result
