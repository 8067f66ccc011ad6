"""Sentences of sensors, cameras and the weather forecast."""

from leafwatch.text.sentences import Sentences

_VALUES: Sentences = {
    "value-missing": '{quantity:Term} has no value; mend that part, or set ignore = ["{key}"].',
    "value-impossible": "{quantity:Term} reads {value:amount}, which cannot be; check the sensor and "
    "profile.",
    "value-in-fahrenheit": "{quantity:Term} reads {number}, which looks like °F; if it is, set fahrenheit = "
    "true.",
    "value-without-unit": "{quantity:Term} reads {number} without a unit, and is not used; set fahrenheit = "
    "true if that is °F, or fahrenheit = false if it is °C.",
    "value-leapt": "{quantity:Term} leapt from {before:amount} to {after:amount}, and was held back.",
    "value-stuck": "{quantity:Term} has stood at {value:amount} for {still_s:span} and seems stuck, so it "
    "is not used; check the sensor and its battery.",
    "value-mixed": "{quantity:Term} comes from {topics}; name one, as in values.{key} = {{ topic = "
    '"{topic}" }}.',
    "humidity-scale": "Relative humidity reads {number} %, which looks {scale} times too low, and is not "
    "used; if it is, check the profile, or set calibration.rh_pct.scale = {scale}.",
    "wetness-scale": "Leaf wetness reads {number}, which is wet on a scale of 0 to 15 and dry in per cent; "
    'set values.leaf_wetness_pct.unit to "0-15" for a Davis, or to "%" for an Ecowitt.',
    "rain-too-fast": "Rain went to {rain_mm} faster than rain can fall, and was not counted.",
}

_SENSORS: Sentences = {
    "sensor-failed": 'The sensor "{sensor}" gives no readings. {cause}',
    "sensor-problems": 'The sensor "{sensor}" needs attention. {problems:sentences}',
    "sensor-findings": "{findings:sentences}",
    "sensor-reads": "Reads {values:reading}. Check that these are true: a wrong profile gives believable "
    "numbers.",
    "sensor-read": "Read {values:reading}.",
    "sensor-read-ago": "Read {values:reading} {ago_s:span} ago.",
    "found-reading": "It read {values:reading}.",
    "found-rival": 'With profile = "{profile}" it reads {values:reading}.',
    "found-retained": "That is the last message that the broker has kept, and may be old.",
}

_WIRED: Sentences = {
    "port-absent": "{port}: there is no such port; plug in the adapter, and see `leafwatch sensors ports`.",
    "port-denied": "{port}: permission denied; add this user to the group dialout, and log in again.",
    "port-busy": "{port}: the port is in use; stop the other program (is the leafwatch service running?), "
    "and spell the port alike for all the sensors on it.",
    "port-failed": "{port}: the port failed; check that it is a serial port, and that its adapter is "
    "plugged in.",
    "usb-changing": "A USB device was just being plugged in or out; try again.",
    "adapter-unplugged": "The adapter that was {port} is unplugged; plug it back into the same socket.",
    "adapter-replaced": "The adapter that was {port} is unplugged, and the device that has its name now is "
    'not read. If you replaced or moved the adapter, set port = "{socket}".',
    "adapter-of-another": "{port} is now the adapter of {other}; plug in its own.",
    "adapter-portless": "A {chip} adapter is plugged in but has no port. {cures:sentences}",
    "adapter-taken-by-brltty": "The program brltty takes it for a braille display; unless someone uses one "
    "here, run `sudo apt remove brltty` and plug the adapter in again.",
    "adapter-lacks-ch341": "This system lacks its driver, ch341, as JetPack 6 does; build that driver, or "
    "use an FTDI or CP2102 adapter.",
    "adapter-unclaimed": "No driver has taken it; see what `sudo dmesg` says of it.",
    "modbus-silent": "{port}: address {address} does not answer; check its power and the A and B wires, or "
    "find its address and baud rate with `leafwatch sensors scan`.",
    "modbus-garbled": "{port}: address {address} gives a garbled answer; check the baud rate, the wiring, "
    "and that no two devices share the address.",
    "modbus-refused": "{port}: address {address} refuses to give register {register}; check that the "
    "profile is this device's.",
    "modbus-device-failure": "{port}: address {address} says that it is busy or has failed; switch it off "
    "and on.",
    "sdi12-silent": "{port}: SDI-12 address {address} does not answer {command}; check its power and "
    "address, the adapter's `baud` and `crlf`, and `crc = false` for a sensor older than SDI-12 1.3.",
    "sdi12-garbled": "{port}: SDI-12 address {address} gives no sound answer to {command}; check the "
    "wiring, and for a shared address.",
    "sdi12-too-few": "{port}: SDI-12 address {address} gives {given} values, not {needed}; check the "
    "sensor's profile, `values` and `command`.",
    "sdi12-too-slow": "{port}: SDI-12 address {address} needs {seconds} s to measure; give it a profile "
    "file with a larger longest_measurement_s.",
    "sdi12-cut-short": "{port}: SDI-12 address {address} promised {promised} values and gave {given}; check "
    "its power supply.",
    "sdi12-other-model": "{port}: SDI-12 address {address} is a {model}, which the profile {profile} would "
    "misread; check the address and the profile.",
    "console-asleep": "{port}: the Vantage console does not wake; check its power and baud rate, and that "
    "it is not left in its setup screens.",
    "console-garbled": "{port}: the Vantage console gives a garbled answer; check its cable, and that no "
    "other program uses it.",
    "console-lacks-rain-size": "{port}: set the rain collector's size in the console's setup.",
    "board-silent": "{port}: the board printed no line in {seconds} s; check the baud rate, or raise "
    "timeout_s.",
    "board-garbled": (
        "{port}: the board prints {line}, not {count} number or JSON with {keys}; check the baud rate and "
        "`values`.",
        "{port}: the board prints {line}, not {count} numbers or JSON with {keys}; check the baud rate and "
        "`values`.",
    ),
    "board-header-differs": "{port}: the board's header has {key} elsewhere; list `values` in the board's "
    "order.",
}

_WIRELESS: Sentences = {
    "sensors-unreachable": "No readings can reach the node. {cause}",
    "sensor-silent": "Nothing new has come for {silent_s:span}. {cause}",
    "sensor-offline": "Its gateway says that it is offline; check its battery and range.",
    "sensor-awaited": "Nothing new has come yet, and it may take {every_s:span} to report. The node raises "
    "a fault after {silence_s:span} without a reading.",
    "sensor-retained": "The broker keeps an older message, which is not used: {values:reading}.",
    "sensor-names-no-unit": "It names no unit, and is read as °C; set fahrenheit = true if it sends °F, or "
    "fahrenheit = false if not.",
    "sensor-undated": "Have its gateway send {key}, which tells old messages from new.",
    "topic-unheard": "Check its battery and range, and `topic`.",
    "uploads-unheard": "Check its battery and range, and the gateway's upload settings.",
    "uploads-other-passkey": "Uploads arrive with another passkey; check `passkey`.",
    "messages-late": "Its last message came {late_s:span} late; check its battery, its clock and the node's.",
    "messages-of-others": "Other devices report on its topic; check `match`, as a new battery can change an "
    "id.",
    "messages-undecoded": "Its uplinks are not decoded; enable the maker's decoder, as the payload "
    "formatter in The Things Stack or the codec in ChirpStack.",
    "messages-lack-chip": "Its messages hold no value from {chip}; check that chip's wiring, and `chip`.",
    "messages-lack-values": "Its messages hold none of the profile's values; check `profile`.",
    "subscription-refused": "The broker does not let this user read {topic}.",
    "subscription-unanswered": "The broker at {broker} does not take the subscription; check `topic`, and "
    "what this user may read.",
    "listen-port-taken": "The node cannot listen on {listen}: another program has that port (is the "
    "leafwatch service running?).",
    "listen-port-denied": "The node cannot listen on {listen}; choose a port from 1024 up.",
    "listen-address-foreign": "The node cannot listen on {listen}; give an address of this computer, or "
    '"0.0.0.0" for all.',
}

_CAMERAS: Sentences = {
    "camera-failed": 'The camera "{camera}" gives no verdicts. {cause}',
    "camera-frozen": "It gave the very same picture again, so it has frozen or sees no light; restart it.",
    "photo-cut-off": "The photo arrived cut off; check the camera's cable or signal.",
    "photo-unreadable-from-camera": "What the camera sent cannot be read. {cause}",
    "picture-damaged": "The picture arrives smeared, flat green or with parts missing; check the camera's "
    "cable or signal, or lower its resolution.",
    "folder-absent": "The folder {path} does not exist; create or mount it, or correct `path`.",
    "folder-unreadable": (
        "{path} cannot be read; check the disk, and let the node's user read it.",
        "{count} files or folders cannot be read, such as {path}; check the disk, and let the node's user "
        "read them.",
    ),
    "folder-is-data-dir": "{path} is the node's own data_dir; give the camera's `path` another folder.",
    "webcam-absent": "{device} does not exist; plug the camera in, or look in /dev/v4l/by-id/.",
    "webcam-denied": "{device}: permission denied; add the node's user to the group video.",
    "webcam-closed": "{device} does not open as a camera; stop any program that is using it, or try the "
    "path in /dev/v4l/by-id/ that ends in index0.",
    "webcam-stopped": "{device} stopped sending frames; check its cable and power.",
    "webcam-blank": "{device} opens but gives no frame. A Raspberry Pi's ribbon camera needs rpicam-still: "
    'set type = "rpicam" (on a Jetson, "jetson"). For a USB camera, check its cable and power.',
    "camera-slow": "{address} did not answer in time; check the camera's power and network.",
    "camera-name-unknown": "The name in {address} cannot be found; check it, or use the camera's IP address.",
    "camera-unreachable": "{address} refused or broke the connection; check the camera, its address and "
    "port.",
    "camera-untrusted": "The certificate of {address} is not trusted, or is for another name; if it is the "
    "camera's own, save it in a file and name that in `ca_file`.",
    "camera-tls-failed": "{address} does not speak TLS; check the address and port.",
    "camera-bad-ca-file": "{path}: no PEM certificate can be read here; check `ca_file`.",
    "camera-not-http": "{address} broke off its answer, or does not speak HTTP; check the port.",
    "camera-not-rtsp": "{address} does not speak RTSP; check the port, which is usually 554.",
    "camera-answered": "{address} answered {status}. {cause}",
    "camera-login-refused": "The login was refused; check the user and password.",
    "camera-access-refused": "Access was refused; check the password, and what this user may do on the "
    "camera.",
    "camera-path-unknown": "The camera has no such address; check the path against its manual.",
    "camera-login-unknown": "{address} wants a login that is neither Basic nor Digest (MD5, SHA-256); turn "
    "one on in the camera.",
    "camera-redirects": "{address} keeps redirecting; put the snapshot's own address in `url`.",
    "camera-redirects-away": "{address} redirects to another host or away from TLS; put that address in "
    "`url`.",
    "camera-sends-video": "{address} sends video; put the camera's snapshot address in `url`.",
    "check-camera": "Check the camera.",
    "check-url": "Check `url`.",
    "stream-closed": "The stream of {address} does not open. {cause}",
    "stream-without-key-frame": "{address} sent no key frame in time; shorten the camera's I-frame "
    "interval, or raise `deadline_s`.",
    "rpicam-absent": "The program rpicam-still is not installed; run `sudo apt install rpicam-apps-lite`.",
    "program-not-started": "The program {program} cannot be started; check that it is installed.",
    "program-overran": "The program {program} did not finish within {seconds} s, and was ended.",
    "program-failed": "The program {program} failed with exit status {status}. {cause}",
    "program-without-photo": "The program {program} wrote no photo. {cause}",
    "cause-no-tcp": "The camera does not stream over TCP; turn that on, or use its snapshot address.",
    "cause-unreachable": "The camera cannot be reached; check its name and network.",
    "cause-no-camera": "It finds no camera; check the ribbon cable.",
    "cause-timeout": "The camera did not answer in time.",
    "cause-certificate": "A certificate is not trusted.",
    "cause-permission": "Permission was denied; check the rights of the node's user, and where it writes.",
    "cause-busy": "Another program is using the camera.",
    "cause-absent": "A file or device does not exist.",
    "cause-disk-full": "The disk is full.",
    "cause-unknown": "Run it by hand to see why.",
}

_FORECAST: Sentences = {
    "forecast-works": (
        "{service} gives the next hour (CC BY 4.0).",
        "{service} gives the next {count} hours (CC BY 4.0).",
    ),
    "forecast-missing": "The weather forecast cannot be fetched. {cause}",
    "forecast-unreachable": "{service} cannot be reached; check the node's network.",
    "forecast-untrusted": "The certificate of {service} is not trusted; check the clock.",
    "forecast-unreadable": "The answer of {service} is no forecast; check `service` and `url`.",
    "forecast-all-past": "The answer of {service} has no hours that are still to come; check the clock.",
    "forecast-refused": "{service} refuses the request; check `latitude`, `longitude` and `api_key`.",
    "forecast-denied": "{service} refuses this node; check `contact` or `api_key`.",
    "forecast-not-found": "{service} has no forecast at this address; check `url`.",
    "forecast-busy": "{service} gets too many requests, so the node waits.",
    "forecast-failed": "{service} answered {status}; the node will try again.",
    "forecast-lacks-rain": "The forecast of {service} has no rain values, so it cannot say that leaves will "
    "stay dry; check `service` and `url`.",
    "forecast-deprecated": "{service} is retiring the version of its forecast that this node uses; update "
    "Leafwatch before it stops.",
}

SENTENCES: Sentences = _VALUES | _SENSORS | _WIRED | _WIRELESS | _CAMERAS | _FORECAST
