"""The node's own faults: its clock, storage and settings, the broker, and push services."""

from leafwatch.text.sentences import Sentences

SENTENCES: Sentences = {
    # Parts and faults
    "part": "{kind:Term}",
    "named-part": "{kind:Term} {name}",
    "part-in-block": "{part} in {block}",
    "fault-ended": "{part}: the fault has ended.",
    "software-failed": "{part}: Leafwatch has failed with {error}; its log has the details.",
    "test-message": "This is a test message from {node}.",
    "test-finds-no-fault": "The node knows of no fault.",
    "test-finds-faults": ("The node has a fault.", "The node has {count} faults."),
    # The clock and storage
    "clock-not-set": "The node's clock is not set, so it knows neither the date nor how long it was off. "
    "Give it a network or a clock battery.",
    "clock-went-back": "The node's clock is behind its record of {last:full_date} at {last:clock}. "
    "If it is wrong, set it.",
    "storage-failed": "{path} cannot be written ({error}); free some space, or change the card.",
    "storage-of-another": "{path} belongs to another user, so it cannot be written; "
    "run “sudo chown -R {user} {folder}”.",
    "database-salvaged": "The database was damaged, and is kept as {kept_as}. What could be read was saved; "
    "check that the log has your last sprays. The card may be wearing out.",
    "database-not-salvaged": "The database was damaged, and is kept as {kept_as}. There was no room to save "
    "its records: stop the node, free space, and rename it leafwatch.db. The card may be wearing out.",
    "settings-refused": "The new settings are not in use: the node goes on with the old ones. {cause} "
    "Mend them before the next restart.",
    "settings-need-restart": "`data_dir` cannot change while the node runs.",
    "settings-failed": "They have failed with {error}; the node's log has the details.",
    # The child process. `doing` is such as "judging a photo".
    "node-is-stopping": "The node stopped while {doing:term}.",
    "child-cannot-start": "The node cannot start its vision process ({error}).",
    "child-failed": "{doing:Term} failed: {error}.",
    "child-overran": "{doing:Term} did not finish within {seconds} s, and was ended.",
    "child-killed": "The vision process was killed by {signal} while {doing:term}; "
    "the board may be out of memory.",
    "child-unsuited": "The vision process died with {signal} while {doing:term}: this build of ONNX Runtime "
    "or OpenCV does not suit this processor; install another release of it.",
    "child-died": "The vision process died with {signal} while {doing:term}.",
    # The broker. Each `answer` is the broker's own.
    "messages-wait": "{cause} Messages wait on the node.",
    "broker-unreachable": "The broker at {broker} cannot be reached ({error}); "
    "check the network, `host`, `port` and `tls`.",
    "broker-silent": "The broker at {broker} does not answer; check `port` and `tls`, and its log. "
    'If it lacks MQTT 5, set `version = "3.1.1"`.',
    "broker-hangs-up": "The broker at {broker} hangs up without an answer; check `port` and `tls`, and its "
    'log. If it lacks MQTT 5, set `version = "3.1.1"`.',
    "broker-refuses": "The broker at {broker} refuses the connection ({answer}); its log may say more.",
    "broker-refuses-user": "The broker at {broker} refuses the connection ({answer}); "
    "check `username` and `password`.",
    "broker-refuses-id": "The broker at {broker} refuses the connection ({answer}); "
    "it may want a shorter node `id`.",
    "broker-refuses-version": "The broker at {broker} refuses the connection ({answer}); check `version`.",
    "broker-not-trusted": "The broker at {broker} has a certificate that is not trusted ({error}); "
    "check `host` and the clock, or name its authority in `ca_file`.",
    "broker-breaks-tls": "The broker at {broker} breaks off TLS; check `port`, `tls` and `cert_file`.",
    "broker-files-unreadable": "`ca_file`, `cert_file` or `key_file` cannot be used ({error}).",
    "broker-files-wrong": "`ca_file`, `cert_file` or `key_file` is not a certificate with its key.",
    "broker-lost": "The connection to the broker was lost.",
    "broker-ended": "The broker ended the connection ({answer}).",
    "broker-has-twin": "Another node on the broker has this one's `id`; give each its own.",
    "topic-refused": "The broker refused {topic} ({answer}); see its log.",
    "topic-too-large": "The broker refused {topic} ({answer}); raise its size limit.",
    "topic-forbidden": "The broker refused {topic} ({answer}); check its access list.",
    "topic-hung-up": "The broker hangs up on {topic}; the message may be too large.",
    # Push services
    "push-url-invalid": "The push service {service} has a `url` that Apprise cannot use; "
    "compare it with Apprise's manual.",
    "push-lacks-chat": "The push service {service} has no chat id in its `url`, and would write to whoever "
    "last wrote to the bot. Write tgram://TOKEN/CHAT_ID; Telegram's @userinfobot tells your id.",
    "push-unreachable": "The push service {service} cannot be reached; check the network and its `url`.",
    "push-silent": "The push service {service} gives no answer; check the network and its `url`.",
    "push-not-trusted": "The push service {service} has a certificate that is not trusted; "
    "check its `url` and the clock.",
    "push-refuses-user": "The push service {service} refuses messages ({answer}); "
    "check the password or token in its `url`.",
    "push-refuses-more": "The push service {service} refuses messages ({answer}); it has had too many.",
    "push-is-down": "The push service {service} refuses messages ({answer}); it may be down.",
    "push-refuses": "The push service {service} refuses messages ({answer}); check its `url`.",
    "push-not-taken": "The push service {service} does not take messages; check its `url`.",
    "push-back-title": "Push works again",
    "push-back": "Messages could not be sent here for a while. "
    "Look at the node's page for any that you missed.",
    "written-ago": "This was written {age_h} ago.",
    "written-before-clock": "This was written before the node's clock was set, and may be old.",
    "written-without-date": "The node's clock is not set, so it may have the season wrong.",
}
