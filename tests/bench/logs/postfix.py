"""Postfix's daemons, through syslog."""

from .filler import hexadecimal, token
from .grammar import Rules

RULES: Rules = {
    "line": [
        "$syslog postfix/smtpd[$pid]: $smtpd",
        "$syslog postfix/smtpd[$pid]: $smtpd",
        "$syslog postfix/submission/smtpd[$pid]: $smtpd",
        "$syslog postfix/smtp[$pid]: $smtp",
        "$syslog postfix/postscreen[$pid]: $postscreen",
        "$syslog postfix/$other",
    ],
    "queue_id": ["$short_id", "$short_id", "4$long_id"],
    "short_id": hexadecimal(10, "X"),
    "long_id": token(14),
    "client": ["unknown[$ip]", "$provider_name[$ip]", "$host[$ip]:$port", "localhost[$loop6]"],
    "mailbox": ["<$user@$domain>"],
    "helo": ["$host", "[$v4]", "$v4", "[IPv6:$v6]", "[IPv6:$v6_capitals]", "[IPv6:$mapped]"],
    "envelope": ["from=$mailbox to=$mailbox proto=ESMTP helo=<$helo>"],
    "smtpd": [
        "connect from $client",
        "disconnect from $client ehlo=1 auth=0/1 quit=1 commands=2/3",
        "lost connection after AUTH from $client",
        "$queue_id: client=$client, sasl_method=PLAIN, sasl_username=$user@$domain",
        "warning: $client: SASL LOGIN authentication failed: UGFzc3dvcmQ6",
        "warning: hostname $provider_name does not resolve to address $ip",
        "warning: hostname $host does not resolve to address $ip: Name or service not known",
        "warning: $in_name.bl.$domain: RBL lookup error: Host or domain name not found",
        "warning: Connection rate limit exceeded: $small from $client for service smtp",
        "warning: non-SMTP command from $client: Host: $own4:25",
        "NOQUEUE: reject: RCPT from $client: 554 5.7.1 $mailbox: Relay access denied; $envelope",
        (
            "NOQUEUE: reject: RCPT from $client: 450 4.7.25 Client host rejected: cannot find your "
            "hostname, [$ip]; $envelope"
        ),
        (
            "NOQUEUE: reject: RCPT from $client: 554 5.7.1 Service unavailable; Client host [$ip] "
            "blocked using bl.$domain; https://$host/query/ip/$ip; $envelope"
        ),
        (
            "Anonymous TLS connection established from $client: TLSv1.3 with cipher "
            "TLS_AES_256_GCM_SHA384 (256/256 bits) key-exchange X25519"
        ),
        "$client: subject_CN=$host, issuer=R3, fingerprint=$sha1_pairs",
    ],
    "delivery": ["$queue_id: to=$mailbox, relay=$relay, delay=$digit.$small, delays=$delays"],
    "relay": ["$host[$ip]:25", "$host[$ip]:25", "$loop4[$loop4]:10024"],
    "delays": ["0.$small/0.0$digit/$digit.$digit/0.$small"],
    "smtp": [
        "$delivery, dsn=2.0.0, status=sent (250 2.0.0 Ok: queued as $queue_id)",
        "$delivery, dsn=2.0.0, status=sent (250 2.0.0 OK  $epoch $hex8.$small - gsmtp)",
        (
            "$delivery, dsn=5.7.1, status=bounced (host $host[$ip] said: 550-5.7.1 [$own      12] "
            "Suspicious message 550 5.7.1 (in reply to end of DATA command))"
        ),
        (
            "$delivery, dsn=4.7.0, status=deferred (host $host[$ip] said: 421 4.7.0 Too much mail "
            "from $own. Try later (in reply to MAIL FROM command))"
        ),
        "connect to $host[$ip]:25: Connection timed out",
    ],
    "postscreen": [
        "CONNECT from [$ip]:$port to [$own]:25",
        "PASS NEW [$ip]:$port",
        "DNSBL rank $digit for [$ip]:$port",
        "PREGREET $small after 0.$small from [$ip]:$port: EHLO $helo\\r\\n",
        "HANGUP after $digit.$digit from [$ip]:$port in tests after SMTP handshake",
    ],
    "other": [
        "qmgr[$pid]: $queue_id: from=$mailbox, size=$size, nrcpt=1 (queue active)",
        "qmgr[$pid]: $queue_id: removed",
        "cleanup[$pid]: $queue_id: message-id=<202403$day$micros.$queue_id@$host>",
        "cleanup[$pid]: $queue_id: message-id=<$hex32@[$lan]>",
        "cleanup[$pid]: $queue_id: message-id=<$in_name.$digit.202403$day$micros.$hex8@$host>",
        "dnsblog[$pid]: addr $ip listed by domain bl.$domain as $loop4",
        (
            "anvil[$pid]: statistics: max connection rate $digit/60s for ($service:$ip) at "
            "Mar $day $clock"
        ),
        "master[$pid]: daemon started -- version 3.7.$small, configuration /etc/postfix",
    ],
    "service": ["smtp", "smtps", "submission", "587", "$own4:smtp"],
}
