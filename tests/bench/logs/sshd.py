"""OpenSSH's server, old releases and new, through syslog."""

from .grammar import Rules

RULES: Rules = {
    "line": ["$syslog sshd[$pid]: $message", "$syslog sshd-session[$pid]: $message"],
    "peer": ["$ip"] * 12 + ["$link%eth0", "$mapped", "$loop6"],
    "from": ["$peer port $port"],
    "message": [
        "Accepted password for $user from $from ssh2",
        "Accepted publickey for $user from $from ssh2: ED25519 SHA256:$sha256",
        "Accepted publickey for $user from $from ssh2: RSA $md5_pairs",
        "Found matching RSA key: MD5:$md5_pairs",
        "Failed password for $user from $from ssh2",
        "Failed password for invalid user $user from $from ssh2",
        "message repeated $digit times: [ Failed password for root from $from ssh2]",
        "Invalid user $user from $from",
        "Invalid user $user from $peer",
        'Connection from $from on $own port 22 rdomain ""',
        "Connection closed by authenticating user $user $from [preauth]",
        "Connection reset by $from [preauth]",
        "Disconnected from invalid user $user $from [preauth]",
        "Received disconnect from $from:11: Bye Bye [preauth]",
        "Received disconnect from $peer: 11: disconnected by user",
        "error: Received disconnect from $peer: 3: com.jcraft.jsch.JSchException: Auth fail",
        "error: maximum authentication attempts exceeded for $user from $from ssh2 [preauth]",
        "error: kex_exchange_identification: Connection closed by remote host",
        'error: kex_exchange_identification: client sent invalid protocol identifier "$probe"',
        "Bad protocol version identification '$probe' from $from",
        "banner exchange: Connection from $from: invalid format",
        "Did not receive identification string from $peer",
        "Unable to negotiate with $from: no matching host key type found. Their offer: ssh-dss",
        "Timeout before authentication for connection from $peer to $own, pid = $pid",
        "drop connection #$small from [$peer]:$port on [$own]:22 past MaxStartups",
        "srclimit_penalise: ipv4: new $v4/32 deferred penalty of $small seconds",
        "srclimit_penalise: ipv6: new $v6/128 active penalty of $small seconds",
        "reverse mapping checking getaddrinfo for $provider_name [$ip] failed.",
        "Address $ip maps to $provider_name, but this does not map back to the address.",
        "User $user from $remote not allowed because not listed in AllowUsers",
        "refused connect from $mapped ($mapped)",
        "error: connect_to $ip port $service_port: failed.",
        "error: Bind to port 22 on $any4 failed: Address already in use.",
        (
            "pam_unix(sshd:auth): authentication failure; logname= uid=0 euid=0 tty=ssh ruser= "
            "rhost=$remote  user=$user"
        ),
        "pam_unix(sshd:session): session opened for user $user(uid=10$small) by (uid=0)",
        "pam_unix(sshd:session): session closed for user $user",
        "Server listening on $any4 port 22.",
        # mmbits(1) says that IPv6 with no decimal digit is no address.
        "Server listening on :: port 22.",
    ],
    "remote": ["$peer", "$provider_name"],
    "probe": [
        "GET / HTTP/1.1",
        "MGLNDD_${own4}_22",
        "\\026\\003\\001",
        "CONNECT $ip_port HTTP/1.1",
    ],
}
