"""The settings on the page: their fields, the search for sensors, passwords and backups."""

from leafwatch.text.sentences import Sentences

SENTENCES: Sentences = {
    "settings-saved": "Saved, and already in use.",
    "settings-stale": "The settings have changed since you opened that form, so it was not saved. "
    "See how they stand now, and try again.",
    "settings-inline": "The settings file has this section on one line, so change it in the file itself.",
    "settings-unwritable": "The settings cannot be saved in {folder}. The card may be full, or the node "
    "may not be allowed to write there.",
    "settings-wrong-elsewhere": "The settings file has a mistake in [{section}]. {cause}",
    "settings-need-shell": "The page cannot name a program, a plug-in or a file outside the data folder. "
    "Change {keys}, or set it in the settings file.",
    "settings-need-password": "Settings can be changed here only behind a password. "
    "Add one to [web] in the settings file.",
    "settings-need-daemon": "This node's settings cannot be changed from its page.",
    "first-block-needed": "Give a name to the ground that the node has watched so far. "
    "Use letters, digits and spaces.",
    "block-in-use": '"{name}" is only in {block}. Move it or remove it first.',
    "push-tested": "A test push is sent. See that it has arrived on your phone.",
    # One field
    "field-needed": "This is needed.",
    "field-choose": "Choose one of those that are offered.",
    "field-no-number": '"{text}" is not a number. Type only its digits, without a unit.',
    "field-whole-number": "Give a whole number.",
    "field-either-way": '"{text}" can be read in two ways. Type {whole}, or {text}0 for the small number.',
    "field-above": "Give more than {limit}.",
    "field-at-least": "Give at least {limit}.",
    "field-at-most": "Give at most {limit}.",
    "field-too-long": "Use at most {limit} characters.",
    "field-secret-again": "The address has changed, so type this again, or tick that it be forgotten.",
    "no-serial-port": "That is no serial port. Give one such as /dev/ttyUSB0, or search for the sensor.",
    # What the checks of the file refuse. Like other errors, each is a clause that the page makes a sentence.
    "no-frac-code": '"{text}" is no FRAC code; give the one on the label, such as 3 or M4',
    "no-modbus-address": '"{text}" is not a Modbus address; give a number from 1 to 247',
    "no-sdi-12-address": '"{text}" is not an SDI-12 address; give one digit or letter',
    "profile-lacks-wetness": "the profile {profile} measures no leaf wetness; take out wet_threshold",
    "sensors-talk-apart": 'the sensors "{one}" and "{other}" talk {protocols} on {port}; '
    "give each its own adapter",
    "sensors-frame-apart": 'the sensors "{one}" and "{other}" share {port}; '
    "give them the same baud, parity and stop_bits",
    "sensors-share-address": 'the sensors "{one}" and "{other}" both have address {address} on {port}; '
    "connect one alone and give it another with `leafwatch sensors set-address`",
    "topic-of-every-device": "every device in range shares this topic; name yours, as in {example}, "
    "which `leafwatch sensors scan` prints",
    "address-needs-scheme": "start the address with {schemes:or}",
    "address-invalid": "this is no valid address; check its host and port, and give a password with the keys "
    "`username` and `password`, or write @ # / ? as %40 %23 %2F %3F",
    "address-ambiguous": "this address can be read in two ways; give a password with the keys "
    "`username` and `password`, or write @ # / ? as %40 %23 %2F %3F",
    "address-lacks-host": "this address has no valid host; put the device's name or IP address after //",
    # The search for sensors
    "scan-shared": "Two devices share address {address}. Connect one alone, and give it another address.",
    "scan-unknown": "The device at address {address} is of a make that the node does not know.",
    "scan-silent": "No known sensor answers. Check its power. On RS-485, try swapping the wires A and B.",
    "scan-unheard": "No sensor of a known make has reported. Breathe on it or press its button, "
    "and search again.",
    # Passwords
    "code-wrong": "That is not the code. The node makes a new one each time that it starts.",
    "password-wrong": "That is not the password.",
    "password-wait": "There have been too many wrong tries. Wait a minute.",
    "password-short": (
        "Choose a password of at least {count} character.",
        "Choose a password of at least {count} characters.",
    ),
    "password-differs": "The two new passwords differ. Type them again.",
    "password-changed": "The password is changed, and every other phone is signed out.",
    # Backups
    "backup-no-room": "The node has no room in which to make a backup. Download the records instead.",
    "backup-foreign": "That file is not a Leafwatch backup. Choose the zip file just as it was downloaded.",
    "backup-damaged": "That backup is damaged or cut off.",
    "backup-too-large": "That backup does not fit on this card.",
    "backup-newer": "A newer Leafwatch made that backup. Upgrade this node first.",
    "backup-bad-settings": "The settings in that backup cannot be used on this node.",
    "nothing-restored": "Nothing was changed.",
    "backup-restored": "The backup is restored. This page keeps its password.",
    "backup-left-out": "Some of the settings under {sections} name a program, a plug-in or a file outside "
    "the data folder, so they were left out. Put them back in the settings file itself.",
}
