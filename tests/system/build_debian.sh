#!/bin/sh
# Unpacks Debian 13 for arm64 into FOLDER/root, and makes FOLDER/kernel and FOLDER/initrd.
# Nothing of it runs here, so its packages' own scripts are left out; the few steps that matter are below.
set -eu
python=$1 folder=$(realpath -m "$2")
PATH=$PATH:/usr/sbin

mirror=${DEBIAN_MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)}
: "${mirror:?Set DEBIAN_MIRROR to the address of a Debian mirror.}"
apt=$folder/apt root=$folder/root
rm -rf "$root" "$folder/early"
mkdir -p "$apt/lists/partial" "$apt/archives/partial" "$apt/none" "$root/var/lib/dpkg/info"
touch "$apt/status"
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" > "$apt/sources.list"
cat > "$apt/options" <<END
APT::Architecture "arm64";
#clear APT::Architectures;
APT::Architectures { "arm64"; };
APT::Sandbox::User "root";
Dir::State "$apt"; Dir::State::status "$apt/status"; Dir::Cache "$apt";
Dir::Etc::SourceList "$apt/sources.list"; Dir::Etc::SourceParts "$apt/none";
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
END
apt_get() { apt-get --config-file "$apt/options" -qq --no-install-recommends "$@"; }
apt_get update
apt_get autoclean
apt_get install --download-only '?essential' apt systemd-sysv udev kmod ca-certificates python3 curl sqlite3 \
    mosquitto mosquitto-clients linux-image-arm64 tiny-initramfs busybox-static

echo 1 > "$root/var/lib/dpkg/info/format"
for package in "$apt"/archives/*.deb; do
    dpkg-deb --fsys-tarfile "$package" | tar -xp -C "$root" --keep-directory-symlink
    { dpkg-deb --field "$package"; printf 'Status: install ok installed\n\n'; } >> "$root/var/lib/dpkg/status"
done
dpkg-query --admindir "$root/var/lib/dpkg" --show --showformat '${Package}\n${Package}:arm64\n' |
    while read -r name; do touch "$root/var/lib/dpkg/info/$name.list"; done
cp "$root/usr/share/base-passwd/passwd.master" "$root/etc/passwd"
cp "$root/usr/share/base-passwd/group.master" "$root/etc/group"
echo 'u mosquitto -' > "$root/usr/lib/sysusers.d/mosquitto.conf"
cat /proc/sys/kernel/random/uuid | tr -d - > "$root/etc/machine-id"
echo node > "$root/etc/hostname"
ln -sf /usr/share/zoneinfo/UTC "$root/etc/localtime"
# These only slow the boot down.
for unit in getty.target ldconfig.service systemd-hwdb-update.service systemd-journal-catalog-update.service; do
    ln -s /dev/null "$root/etc/systemd/system/$unit"
done
"$python" -m compileall -q -d /usr/lib/python3.13 "$root/usr/lib/python3.13"

# The first stage of the boot only loads the drivers of the disk.
kernel=$(ls "$root/usr/lib/modules")
depmod --basedir "$root" "$kernel"
mkdir -p "$folder/early/dev" "$folder/early/root"
cp "$root/usr/bin/busybox" "$folder/early"
{
    echo '#!/busybox sh'
    modprobe --dirname "$root" --set-version "$kernel" --show-depends --all virtio_pci virtio_blk ext4 |
        awk '$1 == "insmod" && !seen[$2]++ { print $2 }' | while read -r module; do
        xz -dc "$module" > "$folder/early/$(basename "$module" .xz)"
        echo "/busybox insmod /$(basename "$module" .xz)"
    done
    echo '/busybox mount -t devtmpfs none /dev && /busybox mount -t ext4 /dev/vda /root'
    echo 'exec /busybox switch_root /root /sbin/init'
} > "$folder/early/init"
chmod 755 "$folder/early/init"
(cd "$folder/early" && find . | cpio --quiet -o -H newc) > "$folder/initrd"
cp "$root/boot/vmlinuz-$kernel" "$folder/kernel"
