"""nginx's access log, plain and with proxies' addresses, and its error log."""

from .grammar import Rules

RULES: Rules = {
    "line": [
        "$combined",
        "$combined",
        '$combined "$forwarded"',
        '$combined "$forwarded" rt=0.$millis ua="$upstreams" us="$status"',
        "2024/03/$day $clock $error",
    ],
    "client": ["$ip"] * 12 + ["$mapped", "$loop6"],
    "combined": [
        '$client - - [$day/Mar/2024:$clock +0000] "$request" $status $size "$referrer" "$agent"'
    ],
    "request": ["$method $path HTTP/1.1"] * 6
    + ["GET /api?q={\\x22ip\\x22:\\x22$v4\\x22} HTTP/1.1"]
    + ["$method $path HTTP/2.0", "CONNECT $v4:443 HTTP/1.1", "\\x16\\x03\\x01\\x00\\xEE\\x01"],
    "forwarded": ["-", "$ip", "$ip, $lan", "$ip,$ip,$lan", "unknown, $mapped", "$ip_port"],
    "upstream": ["$lan:8080", "$lan:8080", "$loop4:9000", "[$own6]:8080", "[$loop6]:3000"],
    "upstreams": ["$upstream", "$upstream, $upstream", "$upstream : $upstream", "unix:/run/a.sock"],
    "dns": ["$lan:53", "[$own6]:53"],
    "worker": ["$pid#$pid:"],
    "about": ['client: $client, server: $host, request: "$method $path HTTP/1.1"'],
    "proxied": ['$about, upstream: "http://$upstream$path", host: "$host_header"'],
    "error": [
        (
            "[error] $worker *$pid connect() failed (111: Connection refused) while connecting to "
            "upstream, $proxied"
        ),
        (
            "[crit] $worker *$pid connect() to $upstream failed (99: Address not available) while "
            "connecting to upstream, $proxied"
        ),
        (
            "[error] $worker *$pid upstream timed out (110: Connection timed out) while reading "
            'response header from upstream, $proxied, referrer: "https://$host/"'
        ),
        (
            '[error] $worker *$pid open() "/srv/www/.env" failed (2: No such file or directory), '
            '$about, host: "$host_header"'
        ),
        '[error] $worker *$pid limiting requests, excess: $small.$millis by zone "one", $about',
        (
            "[crit] $worker *$pid SSL_do_handshake() failed (SSL: error:0A00006C:SSL routines::bad "
            "key share) while SSL handshaking, client: $client, server: $any4:443"
        ),
        "[info] $worker *$pid client $client closed keepalive connection",
        "[error] $worker send() failed (111: Connection refused) while resolving, resolver: $dns",
        "[emerg] $worker bind() to [::]:443 failed (98: Address already in use)",
        "[notice] $worker openresty/$version",
    ],
}
