#!/bin/sh
# Builds the Debian package FILE for ARCH and for this version of PYTHON. `make deb` calls it.
set -eu
python=$1 arch=$2 file=$3

umask 022
here=$(dirname "$(realpath "$0")")
units=$here/../systemd
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
chmod 755 "$root"

place=/usr/lib/leafwatch
"$here/environment.sh" "$python" "$arch" "$here/.." "$root$place" $place
mkdir -p "$root/usr/bin" "$root/usr/lib/systemd/system" "$root/DEBIAN"
ln -s $place/bin/leafwatch "$root/usr/bin/leafwatch"
for unit in leafwatch.service leafwatch-once.service leafwatch-once.timer; do
    sed "s|/opt/leafwatch|$place|" "$units/$unit" > "$root/usr/lib/systemd/system/$unit"
done
install -D -m 644 "$units/leafwatch.sysusers" "$root/usr/lib/sysusers.d/leafwatch.conf"
install -D -m 644 "$units/leafwatch.tmpfiles" "$root/usr/lib/tmpfiles.d/leafwatch.conf"
install -D -m 644 -t "$root/usr/lib/udev/rules.d" "$units/70-leafwatch.rules"
install -m 755 "$here/postinst" "$here/prerm" "$root/DEBIAN"

cat > "$root/DEBIAN/control" <<END
Package: leafwatch
Version: $(sed -n 's/^Version: //p' "$root$place"/lib/*/site-packages/leafwatch-*.dist-info/METADATA)
Architecture: $arch
Maintainer: Leafwatch
Installed-Size: $(du -sk "$root" | cut -f1)
Depends: $(basename "$(readlink "$root$place/bin/python")"), libc6 (>= 2.35), libstdc++6, ca-certificates, systemd, udev
Recommends: avahi-daemon, rpicam-apps-lite
Section: science
Priority: optional
Description: plant-disease node
 Reads leaf-wetness and weather sensors, photographs leaves, and tells the grower what to do.
END
mkdir -p "$(dirname "$file")"
dpkg-deb --root-owner-group -Zzstd -z6 --build "$root" "$file"
